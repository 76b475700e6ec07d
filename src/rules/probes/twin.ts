import { type Blueprint, isConfidential, type Scheme } from "../../domain/blueprint.ts";
import { DEFAULT_ACTOR, type RequestSpec, type Scenario, type StepOf } from "../../domain/scenario.ts";
import { splitRequestLine } from "../scenario/steps.ts";
import { CASED, isRecord, namesIn, TEMPLATE } from "../scenario/templates.ts";
import { mapStrings, stringsIn, variablesIn } from "./steps.ts";

/** In the names and texts of the twin, and nowhere else. */
export const TWIN_MARK = "zqvx7k";

const EMAIL = /^[^\s@/]+@[^\s@/]+$/;

const twinName = (name: string = DEFAULT_ACTOR): string => `twin_${name}`;

const bodyOf = (spec: RequestSpec) => spec.json ?? spec.form ?? spec.multipart;

const segmentsOf = (spec: RequestSpec): string[] => splitRequestLine(spec.http).target.split(/[/?]/);

const USER_NAME = /^(user_?name|login|handle)$/i;

const userNamesIn = (body: unknown): string[] =>
  Object.entries(isRecord(body) ? body : {}).flatMap(([key, value]) =>
    USER_NAME.test(key) ? stringsIn(value) : userNamesIn(value),
  );

/** Written-out values that two accounts cannot share: addresses, user names, and names that a path uses later. */
function identitiesIn(specs: readonly RequestSpec[], blueprint: Blueprint): Set<string> {
  const inPaths = new Set(specs.flatMap(segmentsOf));
  const identities = specs.flatMap((spec) => {
    const body = bodyOf(spec);
    const values = stringsIn(body);
    const fields = blueprint.routes.find(({ id }) => id === spec.route)?.body?.fields ?? [];
    const signsIn =
      fields.some(({ sensitive }) => sensitive === "password") && !values.some((text) => text.includes("@"));
    const userName = signsIn ? fields.find(({ sensitive }) => sensitive !== "password")?.name : undefined;
    return [
      ...values.filter((text) => EMAIL.test(text) || inPaths.has(text)),
      ...(userName && isRecord(body) ? stringsIn(body[userName]) : []),
      ...userNamesIn(body),
    ];
  });
  return new Set(identities.filter((text) => text && namesIn(text).length === 0).map((text) => text.toLowerCase()));
}

export type Twin = {
  /** The scenario's actors, and a twin of each. */
  actors: NonNullable<Scenario["actors"]>;
  /** The same request, made by the actor's twin about the twin's own things. */
  own(spec: RequestSpec): RequestSpec;
  /** The same request, made by the actor's twin as the very same person. */
  same(spec: RequestSpec): RequestSpec;
  /** The same address and body, with the twin's credentials. */
  intruding(spec: RequestSpec): RequestSpec;
  /** The same values, saved from what the app has sent out to the twin. */
  saving(step: StepOf<"calls">): StepOf<"calls">;
};

/**
 * A second cast that goes through the same requests with names, fresh values and variables of its own.
 * It ends up with accounts and records like the first, and no right to any of theirs.
 */
export function twinOf(scenario: Scenario, specs: readonly RequestSpec[], blueprint: Blueprint): Twin {
  const identities = identitiesIn(specs, blueprint);
  const rename = (template: string, name: string): string => {
    if (/^(secret\.|now\b|origin$|body$)/.test(name)) return template;
    return name.startsWith("fresh.") ? `{{${name}.twin}}` : `{{${twinName(name)}}}`;
  };
  const separate = (text: string): string =>
    identities.has(text.toLowerCase()) ? TWIN_MARK + text : text.replace(TEMPLATE, rename);
  const separatePath = ({ http, route }: RequestSpec): string => {
    const fixed = blueprint.routes.find(({ id }) => id === route)?.path.split("/") ?? [];
    return http.replace(/(?:\{\{.*?\}\}|[^/?\s])+/g, (segment) =>
      fixed.includes(segment) ? segment : separate(segment),
    );
  };
  const intruding: Twin["intruding"] = ({ save, keep, expect, ...spec }) => ({
    ...spec,
    as: twinName(spec.as),
    ...(spec.headers && { headers: mapStrings(spec.headers, separate) }),
  });
  const savedApart = (saves: RequestSpec["save"] = {}): RequestSpec["save"] =>
    Object.fromEntries(Object.entries(saves).map(([name, capture]) => [twinName(name), capture]));
  const cast = Object.entries(scenario.actors ?? {});
  return {
    actors: Object.fromEntries([
      ...cast,
      ...cast.map(([name, actor]) => [twinName(name), mapStrings(actor, separate)]),
    ]),
    intruding,
    same: (spec) => ({ ...intruding(spec), save: savedApart(spec.save) }),
    saving: ({ calls, where, save }) => ({ calls, where: mapStrings(where, separate), save: savedApart(save) }),
    own(spec) {
      const { http, route, as, headers, ...body } = intruding(spec);
      return {
        ...mapStrings(body, separate),
        ...(headers && { headers }),
        http: separatePath(spec),
        route,
        as,
        save: savedApart(spec.save),
      };
    },
  };
}

/**
 * The same requests, with `as` naming who is behind each. A scenario need not use actors for that: it may have
 * several people sign up, and send each one's saved token in a step's own headers, query or body.
 */
export function byPerson(
  specs: readonly RequestSpec[],
  { actors = {} }: Scenario,
  { routes, schemes }: Blueprint,
): RequestSpec[] {
  const schemeOf = ({ route }: RequestSpec): Scheme | undefined =>
    schemes.find(({ name }) => name === routes.find(({ id }) => id === route)?.scheme);
  const credentialsOf = (spec: RequestSpec): string[] => credentialsIn(spec, schemeOf(spec));
  const holders = new Map(
    Object.entries(actors).flatMap(([name, { headers }]) => variablesIn(headers).map((token) => [token, name])),
  );
  const tokens = new Set([...holders.keys(), ...specs.flatMap(credentialsOf)]);
  return specs.map((spec) => {
    const saved = Object.keys(spec.save ?? {}).filter((name) => tokens.has(name));
    const [token] = [...credentialsOf(spec), ...(schemeOf(spec) ? [] : saved)];
    const actor = spec.as === DEFAULT_ACTOR ? undefined : spec.as;
    const person = actor ?? (token && (holders.get(token) ?? token));
    for (const name of saved) if (!holders.has(name)) holders.set(name, person ?? DEFAULT_ACTOR);
    return { ...spec, as: person ?? DEFAULT_ACTOR };
  });
}

const isCredentialName = (name: string): boolean =>
  /auth(?!or(?!ization))|cookie|token|api[-_]?key|session/i.test(name) && !/[cx]srf/i.test(name);

/** The saved values that say who is calling. Beside a cookie, a token in the address is more likely an invitation. */
function credentialsIn(spec: RequestSpec, scheme: Scheme | undefined): string[] {
  const inHeaders = variablesIn(Object.entries(spec.headers ?? {}).filter(([name]) => isCredentialName(name)));
  if (inHeaders.length > 0 || !scheme || scheme.credential === "cookie") return inHeaders;
  const query = new URLSearchParams(splitRequestLine(spec.http).target.replace(/^[^?]*/, ""));
  const body = bodyOf(spec);
  const elsewhere = [...Object.entries(spec.headers ?? {}), ...query, ...Object.entries(isRecord(body) ? body : {})];
  return variablesIn(
    elsewhere.filter(([name]) => name.toLowerCase() === scheme.carrier?.toLowerCase() || isCredentialName(name)),
  );
}

/**
 * Whether the last request's actor has a claim to what its path names, beyond knowing the address. Someone who has
 * only been handed a link has none, and so any outsider who holds that link would rightly get in as well.
 * `mailed` names the values that came in the app's outbound calls, which count as handed over.
 */
export function hasStanding(
  specs: readonly RequestSpec[],
  scope: "user" | "tenant",
  mailed: readonly string[] = [],
): boolean {
  const last = specs.at(-1);
  const earlier = specs.slice(0, -1);
  const savedBy = (mine: boolean): string[] => [
    ...earlier.filter(({ as }) => (as === last?.as) === mine).flatMap(({ save }) => Object.keys(save ?? {})),
    ...(mine ? [] : mailed),
  ];
  const handed = variablesIn(last?.http).filter((name) => savedBy(false).includes(name));
  if (handed.length === 0 || variablesIn(last?.http).some((name) => savedBy(true).includes(name))) return true;
  const joined = earlier.some(
    (spec) =>
      spec.as === last?.as &&
      spec.route !== last?.route &&
      splitRequestLine(spec.http).method !== "GET" &&
      variablesIn([spec.http, bodyOf(spec)]).some((name) => savedBy(false).includes(name)),
  );
  return scope === "tenant" && joined;
}

/** An account that one of the app's settings names, such as its admin's, has no twin: that would be the same person. */
export function isNamedByApp(specs: readonly RequestSpec[], { secrets }: Blueprint): boolean {
  const names = secrets.filter((secret) => !isConfidential(secret)).map(({ name }) => `secret.${name}`);
  return specs
    .filter(({ as }) => as === specs.at(-1)?.as)
    .flatMap((spec) => stringsIn(bodyOf(spec)).flatMap(namesIn))
    .some((name) => names.includes(name.replace(CASED, "$1")));
}

/** Whether it signs in with one of the app's secrets for a password, as an owner who makes the other accounts does. */
export function signsInBySecret(spec: RequestSpec, { routes }: Blueprint): boolean {
  const body = bodyOf(spec);
  const fields = routes.find(({ id }) => id === spec.route)?.body?.fields ?? [];
  return fields
    .filter(({ sensitive }) => sensitive === "password")
    .flatMap(({ name }) => stringsIn(isRecord(body) ? body[name] : undefined).flatMap(namesIn))
    .some((name) => name.startsWith("secret."));
}
