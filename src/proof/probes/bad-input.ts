import type { Route } from "../../domain/blueprint.ts";
import {
  liveMarkupIn,
  MALFORMED_JSON,
  MARKUP,
  ODD_TEXTS,
  oddValues,
  showsInternals,
} from "../../rules/probes/values.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { type FullResponse, type ResolvedRequest, withBody } from "../scenario/request.ts";
import { fieldsOf, paramsOf, queryOf, withField, withHeaders, withParams, withQuery } from "./alter.ts";
import {
  type Alteration,
  NO_START,
  type Probe,
  type ProbeContext,
  type ProbeKind,
  replay,
  startsOf,
  tryAlterations,
} from "./probe.ts";
import { isRead, type Sent } from "./transcript.ts";

type Body = NonNullable<Route["body"]>;

/** Beyond this, sending a body that is too large costs more than it shows. */
const LARGEST_BODY = 32 * 1024 * 1024;

const FORM_TYPES = { form: "application/x-www-form-urlencoded", multipart: "multipart/form-data; boundary=x" };

/** A route may declare a 502 or 503 for a service that it depends on. Nothing excuses a 500. */
export function crashIn({ status, text }: FullResponse, route: Route | undefined): string | undefined {
  if (status === 500 || (status > 500 && !route?.statuses.includes(status)))
    return "no 5xx: refuse it with a 4xx, or cope with it";
  return showsInternals(text) ? "an answer that shows no stack trace and no database error" : undefined;
}

export const injectedInto = ({ headers, text }: FullResponse): string | undefined =>
  headers["content-type"]?.includes("text/html") && !headers["content-disposition"]?.startsWith("attachment")
    ? liveMarkupIn(text)
    : undefined;

const copes =
  (route: Route): Alteration["judge"] =>
  (response) => {
    const injected = injectedInto(response);
    return crashIn(response, route) ?? (injected && `the value escaped in the page, which has: ${injected}`);
  };

const refuses =
  (route: Route): Alteration["judge"] =>
  (response) =>
    crashIn(response, route) ?? (response.status < 300 ? "a 4xx" : undefined);

function badInputProbes(context: ProbeContext): Probe[] {
  return context.routes.flatMap((route): Probe[] => {
    const starts = startsOf(context, route);
    const queryKeys = [...new Set(starts.flatMap(({ request }) => [...queryOf(request).keys()]))];
    const isSocket = route.statuses.includes(101);
    if (isSocket || (!route.body && !route.path.includes("/:") && queryKeys.length === 0)) return [];
    const start = starts.find((sent) => hasDeclaredBody(sent, route)) ?? starts[0];
    if (!start) return [{ subject: route.id, route: route.id, run: NO_START }];
    const run: Probe["run"] = (rig) =>
      replay(rig, start, async (playback, request) => {
        const body = isRead(request) ? undefined : route.body;
        // What must be refused comes first, as a request that is accepted may use up the record.
        const attempts = [
          ...(body ? unacceptableBodies(route, body, request) : []),
          ...oddAddresses(route, request, queryKeys),
          ...(body && hasDeclaredBody(start, route) ? oddFields(route, body, request) : []),
        ];
        return {
          breaches: await tryAlterations(playback, attempts),
          held: `It coped with ${attempts.length} bad requests.`,
        };
      });
    return [{ subject: route.id, route: route.id, run }];
  });
}

const hasDeclaredBody = ({ request }: Sent, { body }: Route): boolean =>
  body !== undefined && body.kind !== "raw" && fieldsOf(request).length > 0;

function unacceptableBodies(route: Route, { kind, maxBytes, fields }: Body, request: ResolvedRequest): Alteration[] {
  const type =
    kind === "json" ? "application/json" : kind === "raw" ? request.headers["content-type"] : FORM_TYPES[kind];
  const raw = (bytes: Uint8Array): ResolvedRequest =>
    withHeaders(withBody(request, { kind: "raw", bytes }), { "content-type": type });
  // A form may answer a mistake by showing itself again.
  const judge = kind === "json" ? refuses(route) : copes(route);
  const malformed = kind === "json" ? MALFORMED_JSON : kind === "raw" ? [] : ["", "%=%&--x"];
  const present = new Map(fieldsOf(request));
  const oversized = (): Alteration => ({
    change: `a body one byte over the limit of ${maxBytes}`,
    request: raw(Buffer.alloc(maxBytes + 1, "x")),
    judge: refuses(route),
    mayHangUp: true,
  });
  return [
    ...malformed.map((text) => ({ change: "a malformed body", request: raw(Buffer.from(text)), judge })),
    ...fields
      .filter(({ name, required }) => required && kind !== "raw" && present.has(name))
      .map(({ name }) => ({
        change: `without ${name}, which is required`,
        request: withField(request, name, undefined),
        judge,
      })),
    ...(maxBytes <= LARGEST_BODY ? [oversized()] : []),
  ];
}

function oddAddresses(route: Route, request: ResolvedRequest, queryKeys: readonly string[]): Alteration[] {
  const judge = copes(route);
  const texts = [...ODD_TEXTS, MARKUP];
  return [
    ...paramsOf(route, request).flatMap(([name]) =>
      texts.map((text) => ({
        change: `an odd :${name} in the path`,
        request: withParams(route, request, [[name, encodeURIComponent(text)]]),
        judge,
      })),
    ),
    ...queryKeys.flatMap((key) =>
      ["", ...texts].map((text) => ({
        change: `an odd ${key} in the query`,
        request: withQuery(request, key, text),
        judge,
      })),
    ),
  ];
}

function oddFields(route: Route, { fields }: Body, request: ResolvedRequest): Alteration[] {
  const inForm = request.body.kind !== "json";
  const tries = fields.map((field) =>
    oddValues(field, inForm).map((value) => ({
      change: `${field.name} set to ${clip(JSON.stringify(value), 40)}`,
      request: withField(request, field.name, value),
      judge: copes(route),
    })),
  );
  // Each field has its turn before any gets its next, milder value.
  const rounds = Math.max(0, ...tries.map(({ length }) => length));
  return Array.from({ length: rounds }, (_, round) => tries.flatMap((values) => values[round] ?? [])).flat();
}

export const badInput: ProbeKind = {
  name: "bad_input",
  rule: "Bad input never causes a 5xx or shows internals.",
  remedy:
    "Check presence, form and length before use, also of path parameters and query values, and answer with a 4xx.",
  derive: badInputProbes,
};
