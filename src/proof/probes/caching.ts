import type { Route } from "../../domain/blueprint.ts";
import { cachingFault, licenceToKeep } from "../../rules/probes/caching.ts";
import { describeRequest } from "./alter.ts";
import { intentOf } from "./observe.ts";
import { type Probe, type ProbeContext, type ProbeKind, schemeOf } from "./probe.ts";
import type { Sent } from "./transcript.ts";

/** A credential in the address makes an address of its own, which a cache keeps apart by itself. */
const IN_HEADERS = ["cookie", "bearer", "header"];

function probeOf(context: ProbeContext, route: Route): Probe[] {
  const reads = context.transcripts
    .flatMap(({ sent }) => sent)
    .filter(({ request }) => request.route === route.id && request.method === "GET");
  const isGuarded = IN_HEADERS.includes(schemeOf(context, route)?.credential ?? "");
  const usesStorage = reads.some(({ activity }) => activity?.calls.some(({ kind }) => kind !== "outbound"));
  if (reads.length === 0 || route.statuses.includes(101) || !(isGuarded || usesStorage)) return [];
  const faultOf = ({ scenario, request, response }: Sent): string | undefined =>
    cachingFault({
      ...response,
      isPrivate:
        response.setCookies.length > 0 ||
        (isGuarded &&
          (route.signIn !== "optional" || "cookie" in request.headers || "authorization" in request.headers)),
      usesStorage,
      seenToChange: reads.some(
        (other) =>
          other.scenario === scenario &&
          other.request.path === request.path &&
          (other.request.actor === request.actor || !response.headers["cache-control"]?.includes("private")) &&
          other.response.text !== response.text,
      ),
      intent: intentOf(context, route),
    });
  const kept = reads.find((sent) => licenceToKeep(sent.response) && faultOf(sent));
  const breaches = (kept ? [kept] : []).map((sent) => ({
    change: `a cache may keep this answer, though ${faultOf(sent)}`,
    request: describeRequest(sent.request),
    expected: "Cache-Control: no-store",
    actual: `${sent.response.status}, with ${licenceToKeep(sent.response)}`,
  }));
  return [
    {
      subject: route.id,
      route: route.id,
      run: { scenario: kept?.scenario, breaches, held: "No cache may keep what is private or changes." },
    },
  ];
}

export const caching: ProbeKind = {
  name: "caching",
  rule: "A private or changing answer may not be kept by a cache.",
  remedy:
    "Send Cache-Control: no-store, and redirect with 302. Give a lifetime only where the route's description in the blueprint names one.",
  derive: (context) => context.routes.flatMap((route) => probeOf(context, route)),
};
