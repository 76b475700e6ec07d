import type { Route } from "../../domain/blueprint.ts";
import { shapeOf } from "../../rules/probes/lost-work.ts";
import { expiryOf, forgeriesOf, isSigned, makesClaims } from "../../rules/probes/tokens.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { type Credential, credentialIn } from "./credentials.ts";
import { repeatableStarts } from "./observe.ts";
import {
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  replay,
  schemeOf,
  tryAlterations,
} from "./probe.ts";
import { idsOf, isSamePlace, slotsOf, withSlot } from "./slots.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";

type Carrier = { subject: string; route: Route; start: Sent; find(request: ResolvedRequest): Credential | undefined };

/** More than any allowance for clocks that disagree. */
const PAST_EXPIRY_MS = 15 * 60_000;

/** Where requests carry a token that the app made: as a scheme's credential, or in a link or a field. */
function carriersOf(context: ProbeContext, route: Route): Carrier[] {
  const scheme = schemeOf(context, route);
  return repeatableStarts(context, route).flatMap((start): Carrier[] => {
    const find: Carrier["find"] = (request) =>
      scheme?.credential === "signature" ? undefined : scheme && credentialIn(request, route, scheme);
    const credential = find(start.request)?.value ?? "";
    const inSlots = idsOf(start, route).filter(
      ({ value }) => typeof value === "string" && value !== credential && isSigned(value),
    );
    return [
      ...(scheme && makesClaims(credential) ? [{ subject: scheme.name, route, start, find }] : []),
      ...inSlots.map((slot) => ({
        subject: `in-${route.id}`,
        route,
        start,
        find: (request: ResolvedRequest): Credential => ({
          value: String(slotsOf(request, route).find((other) => isSamePlace(other, slot))?.value),
          replace: (other) => withSlot(request, route, slot, other),
        }),
      })),
    ];
  });
}

function forge(underTest: ProbedApp, { start, find }: Carrier): Promise<Outcome> {
  return replay(underTest, start, async (playback, request) => {
    const token = find(request);
    if (!token) return { notRun: "its replay carried no token" };
    // Where signing in is optional, a forgery is rightly answered as nonsense is.
    const nonsense = await playback.send(token.replace("nonsense"));
    const looksLike = (a: FullResponse, b: FullResponse): boolean =>
      shapeOf(a) === shapeOf(b) && a.headers.location?.split("?")[0] === b.headers.location?.split("?")[0];
    if (looksLike(nonsense, start.response)) return { inapplicable: "its answer does not depend on the token" };
    const judge = (response: FullResponse): string | undefined => {
      if (response.status >= 500) return "a refusal, and no 5xx";
      const isAdmitted =
        isAccepted(response) && response.status === start.response.status && !looksLike(response, nonsense);
      return isAdmitted ? `a refusal, as for nonsense (${nonsense.status})` : undefined;
    };
    const attempts = forgeriesOf(token.value).map(({ change, token: forged }) => ({
      change,
      request: token.replace(forged),
      judge,
    }));
    const breaches = await tryAlterations(playback, attempts);
    const expiry = expiryOf(token.value);
    if (expiry !== undefined && breaches.length === 0) {
      await playback.world.advance(Math.max(0, expiry - playback.world.now()) + PAST_EXPIRY_MS);
      breaches.push(
        ...(await tryAlterations(playback, [
          { change: "the right token, after its exp", request: token.replace(token.value), judge },
        ])),
      );
    }
    return { breaches, held: `It refused ${attempts.length} forged tokens.` };
  });
}

export const forgedToken: ProbeKind = {
  name: "forged_token",
  rule: "A token that is altered, unsigned, signed with another key or past its exp is refused.",
  remedy:
    "Verify the whole signature with the app's own key and one fixed algorithm before reading any claim, whatever the token's header says. Then check exp.",
  derive(context): Probe[] {
    const carriers = context.routes.flatMap((route) => carriersOf(context, route));
    return [...Map.groupBy(carriers, ({ subject }) => subject)].flatMap(([subject, same]) => {
      // A read uses nothing up, and one that needs the credential shows a refusal most plainly.
      const carrier = same.find(({ start, route }) => isRead(start.request) && route.signIn !== "optional") ?? same[0];
      return carrier ? [{ subject, route: carrier.route.id, run: (underTest) => forge(underTest, carrier) }] : [];
    });
  },
};
