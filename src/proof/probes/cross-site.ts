import type { Route, Scheme } from "../../domain/blueprint.ts";
import type { Playback } from "../scenario/playback.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { withHeaders } from "./alter.ts";
import { admitsStrangers, bareCookieName, isRefusal } from "./credentials.ts";
import { admittedTo } from "./guard.ts";
import {
  NO_START,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  replay,
  schemeOf,
  tryAlterations,
} from "./probe.ts";
import { isRead, type Sent } from "./transcript.ts";

/** Only ever the value of an Origin header: nothing is sent there. */
const OTHER_SITE = "https://other-site.example";

function isSameSite({ transcripts }: ProbeContext, scheme: Scheme): boolean {
  const start = `${bareCookieName(scheme.carrier ?? "")}=`;
  const given = transcripts
    .flatMap(({ sent }) => sent.flatMap(({ response }) => response.setCookies))
    .map(bareCookieName)
    .filter((line) => line.startsWith(start) && !line.startsWith(`${start};`));
  return given.length > 0 && given.every((line) => /;\s*samesite=(lax|strict)\b/i.test(line));
}

/** No browser asks before it opens a socket to another site. */
const changes = ({ method, statuses }: Route): boolean =>
  statuses.includes(101) || !["GET", "OPTIONS"].includes(method);

function crossSiteProbes(context: ProbeContext): Probe[] {
  return context.routes.flatMap((route): Probe[] => {
    const scheme = schemeOf(context, route);
    if (scheme?.credential !== "cookie" || !changes(route) || admitsStrangers(context, scheme)) return [];
    const probe = { subject: route.id, route: route.id };
    if (isSameSite(context, scheme)) {
      return [{ ...probe, run: { breaches: [], held: "The cookie is SameSite, so other sites cannot send it." } }];
    }
    const start = admittedTo(context, route, scheme).find(
      ({ request, response }) => request.headers.cookie && (!isRead(request) || response.status === 101),
    );
    return [{ ...probe, run: start ? (underTest) => fromOtherSite(underTest, start, scheme) : NO_START }];
  });
}

async function passesPreflight(playback: Playback, request: ResolvedRequest): Promise<boolean> {
  const { headers } = await playback.send({
    ...request,
    method: "OPTIONS",
    headers: { origin: OTHER_SITE, "access-control-request-method": request.method },
    body: { kind: "none" },
  });
  return (
    headers["access-control-allow-origin"] === OTHER_SITE && headers["access-control-allow-credentials"] === "true"
  );
}

/** Sends what a page on another site can: the cookie, no header of its own, and without a preflight only a POST. */
function fromOtherSite(underTest: ProbedApp, start: Sent, scheme: Scheme): Promise<Outcome> {
  return replay(underTest, start, async (playback, request) => {
    const isSocket = start.response.status === 101;
    const invited = isSocket || (await passesPreflight(playback, request));
    if (!invited && request.method !== "POST") {
      return {
        breaches: [],
        held: "A browser asks before it sends this from another site, and the app does not agree.",
      };
    }
    const disguised = !invited && ["json", "raw"].includes(request.body.kind);
    const forged = withHeaders(
      { ...request, headers: isSocket ? request.headers : {} },
      {
        cookie: request.headers.cookie,
        "content-type": disguised ? "text/plain" : request.headers["content-type"],
        origin: OTHER_SITE,
        "sec-fetch-site": "cross-site",
      },
    );
    const breaches = await tryAlterations(playback, [
      {
        change: "sent by a page on another site, with the user's cookie",
        request: forged,
        judge: (response) => (isRefusal(response, scheme) ? undefined : "a refusal, as the cookie is not SameSite"),
      },
    ]);
    return { breaches, held: "It refused a request from another site." };
  });
}

export const crossSite: ProbeKind = {
  name: "cross_site",
  rule: "Another site cannot make changes with a user's cookie.",
  remedy: "Set the cookie with SameSite=Lax, or refuse a change when isCrossSite(request).",
  derive: crossSiteProbes,
};
