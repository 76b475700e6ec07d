import type { Route, Scheme } from "../../domain/blueprint.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { nearMiss } from "./alter.ts";
import { tryApart } from "./apart.ts";
import { admitsStrangers, credentialIn, isRefusal } from "./credentials.ts";
import {
  type Alteration,
  inPlayback,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  replay,
  schemeOf,
  startsOf,
  tryAlterations,
} from "./probe.ts";
import { plainStep, type Sent } from "./transcript.ts";

/** What a comparison with an unset secret, or with a missing header, comes to. */
export const NOTHINGS: [string, string | undefined][] = [
  ["no credential", undefined],
  ["an empty credential", ""],
  ['the credential "undefined"', "undefined"],
  ['the credential "null"', "null"],
];

const forgeries = (right: string): [string, string | undefined][] => [
  ...NOTHINGS,
  ["the first half of the right credential", right.slice(0, Math.floor(right.length / 2))],
  ["the right credential with one character changed", nearMiss(right)],
  ["the right credential with more after it", `${right}00`],
];

const mustRefuse =
  (scheme: Scheme) =>
  (response: FullResponse): string | undefined =>
    isRefusal(response, scheme) ? undefined : `a refusal (${scheme.refusals.join(" or ")})`;

/** Requests that carry the credential, and whose success looks different from a refusal. */
export const admittedTo = (context: ProbeContext, route: Route, scheme: Scheme): Sent[] =>
  startsOf(context, route).filter(
    ({ request, response }) => !isRefusal(response, scheme) && credentialIn(request, route, scheme),
  );

function guardProbes(context: ProbeContext): Probe[] {
  return context.routes.flatMap((route): Probe[] => {
    if (route.signIn === "optional") return optionalSignInProbes(context, route);
    const scheme = schemeOf(context, route);
    if (!scheme || admitsStrangers(context, scheme)) return [];
    const probe = { subject: route.id, route: route.id };
    const [start] = admittedTo(context, route, scheme);
    return [
      {
        ...probe,
        run: (underTest) => (start ? forge(underTest, start, route, scheme) : knock(underTest, route, scheme)),
      },
    ];
  });
}

function forge(underTest: ProbedApp, start: Sent, route: Route, scheme: Scheme): Promise<Outcome> {
  return replay(underTest, start, async (playback, request) => {
    const credential = credentialIn(request, route, scheme);
    if (!credential) return { notRun: "its replay carried no credential" };
    const judge = mustRefuse(scheme);
    const attempts: Alteration[] = [
      ...forgeries(credential.value).map(([change, value]) => ({ change, request: credential.replace(value), judge })),
      ...tampered(request, start).map((other) => ({
        change: "a body changed after signing",
        request: other,
        judge,
      })),
    ];
    return {
      breaches: await tryApart(playback, attempts),
      held: `It refused ${attempts.length} wrong credentials.`,
    };
  });
}

/** Such a route lets everyone in, so what shows a forgery's success is the answer that only the right credential gets. */
function optionalSignInProbes(context: ProbeContext, route: Route): Probe[] {
  const scheme = context.blueprint.schemes.find(({ name }) => name === route.scheme);
  if (!scheme || route.method !== "GET") return [];
  // The later a request, the more there is that only its caller is shown.
  const start = admittedTo(context, route, scheme).at(-1);
  if (!start) return [{ subject: route.id, route: route.id, run: { notRun: "no scenario calls it while signed in" } }];
  const run = (underTest: ProbedApp): Promise<Outcome> =>
    replay(underTest, start, async (playback, request) => {
      const credential = credentialIn(request, route, scheme);
      if (!credential) return { notRun: "its replay carried no credential" };
      const [own, anyones] = [await playback.send(request), await playback.send(credential.replace(undefined))];
      const judge = ({ status, text }: FullResponse): string | undefined =>
        status === 500 || (text === own.text && text !== anyones.text) ? "the answer that a visitor gets" : undefined;
      const attempts = forgeries(credential.value).map(([change, value]) => ({
        change,
        request: credential.replace(value),
        judge,
      }));
      return {
        breaches: await tryAlterations(playback, attempts),
        held: "No wrong credential was taken for the right one.",
      };
    });
  return [{ subject: route.id, route: route.id, run }];
}

function tampered(request: ResolvedRequest, { spec, scenario }: Sent): ResolvedRequest[] {
  const signsBody = /"\$hmac":"[^"]*\{\{\s*body/.test(JSON.stringify([spec.headers, scenario.actors?.[request.actor]]));
  if (!signsBody || request.body.kind !== "raw") return [];
  return [{ ...request, body: { kind: "raw", bytes: Buffer.concat([request.body.bytes, Buffer.from("0")]) } }];
}

/** For a route that nothing calls with its credential: the guard comes first, so a bare request must meet its refusal. */
function knock(underTest: ProbedApp, route: Route, scheme: Scheme): Promise<Outcome> {
  const path = route.path.replace(/:[A-Za-z_]\w*|\*/g, "1");
  const step = plainStep({ http: `${route.method === "ANY" ? "GET" : route.method} ${path}`, route: route.id });
  const scenario: Scenario = { id: "bare-request", name: "A bare request", kind: "test", covers: [], steps: [step] };
  return inPlayback(underTest, scenario, async (playback) => {
    const request = playback.resolve();
    const { status } = await playback.send(request);
    if (scheme.refusals.includes(status)) return { breaches: [], held: "It refused a request with no credential." };
    // Nothing has shown that a cookie is needed here, and a 404 may come from the made-up path.
    if (status >= 400 || scheme.credential === "cookie") return { notRun: "no scenario calls it with its credential" };
    const attempt = { change: "no credential", request, judge: mustRefuse(scheme) };
    return { breaches: await tryAlterations(playback, [attempt]), held: "It refused a request with no credential." };
  });
}

export const guard: ProbeKind = {
  name: "guard",
  rule: "A guarded route refuses missing and wrong credentials.",
  remedy: "Make the guard compare the whole credential, and refuse anything else with one of the scheme's statuses.",
  derive: guardProbes,
};
