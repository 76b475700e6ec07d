// A check that cannot be made must not count as passed.
import { injectionsFor, ownsUp } from "../../rules/probes/lost-work.ts";
import { altered } from "../../rules/probes/tokens.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { describeRequest, describeResponse } from "./alter.ts";
import { credentialIn } from "./credentials.ts";
import { describeFault } from "./fault-jobs.ts";
import { costToRepeat, repeatableStarts } from "./observe.ts";
import { type Breach, fork, type ProbeContext, type ProbedApp, schemeOf } from "./probe.ts";
import { isAccepted, type Sent } from "./transcript.ts";

/** A request that is refused as it stands, or once it has been spoilt. */
export type Refusal = { start: Sent; spoil?(request: ResolvedRequest): ResolvedRequest | undefined };

const NO_RIGHT = [401, 403];
/** A rate limit is not among these: letting callers through while it is down is a fair choice. */
const DECIDED_BY_DATA = [...NO_RIGHT, 404, 409, 410];

/** For each scheme whose credentials are looked up, one request with a wrong one of the right form. */
function wrongCredentials(context: ProbeContext): Refusal[] {
  const all = context.routes.flatMap((route) => {
    const scheme = schemeOf(context, route);
    const [start] = repeatableStarts(context, route);
    if (!scheme || scheme.secret || !start?.activity?.calls.length) return [];
    const spoil: Refusal["spoil"] = (request) => {
      const credential = credentialIn(request, route, scheme);
      return credential?.replace(altered(credential.value));
    };
    return [{ scheme, start, spoil }];
  });
  return [...Map.groupBy(all, ({ scheme }) => scheme).values()].flatMap((same) => same.slice(0, 1));
}

/** The refusals that rest on a call. Routes that share a check, such as a guard, share one. */
export function checkedRefusals(context: ProbeContext): Refusal[] {
  const refusals = context.transcripts
    .flatMap(({ sent }) => sent)
    .filter(({ response, activity }) => DECIDED_BY_DATA.includes(response.status) && activity?.calls.length)
    .filter(({ request }) => context.routes.some(({ id }) => id === request.route))
    .sort((a, b) => costToRepeat(a) - costToRepeat(b));
  const alike = Map.groupBy(
    refusals,
    ({ response, activity }) => `${response.status} ${activity?.calls.at(-1)?.label}`,
  );
  const own = [...alike.values()].flatMap(([start]) => (start ? [{ start }] : []));
  return [...own, ...wrongCredentials(context)];
}

/** Fails each call of a refused request, and adds its label to `tried`. A refusal changes nothing, so one fork serves. */
export function failEachCheck(underTest: ProbedApp, { start, spoil }: Refusal, tried: Set<string>): Promise<Breach[]> {
  return fork(underTest, start, async (playback, plain) => {
    const request = spoil ? spoil(plain) : plain;
    if (!request) return [];
    await playback.world.activity();
    const sound = await playback.send(request);
    // The loser of a race is not refused on its own.
    if (isAccepted(sound)) return [];
    for (const injection of injectionsFor(await playback.world.activity(), "request")) {
      if (injection.call.kind === "outbound" && !NO_RIGHT.includes(sound.status)) continue;
      tried.add(injection.call.label);
      await playback.world.hinder({ fault: injection.fault });
      const answer = await playback.send(request);
      // A redirect may lead to a page that tells of the fault.
      if (answer.status >= 300 || ownsUp(answer, sound)) continue;
      const expected = `a 5xx, or the ${sound.status} that it gets otherwise`;
      const actual = describeResponse(answer);
      return [{ change: describeFault(injection), request: describeRequest(request), expected, actual }];
    }
    return [];
  });
}
