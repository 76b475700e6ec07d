import type { Route } from "../../domain/blueprint.ts";
import { describeChange } from "../../rules/probes/changes.ts";
import {
  couldBeBatched,
  handovers,
  type Injection,
  injectionsFor,
  notedTrouble,
  ownsUp,
  promisedChanges,
  recordsAmong,
  shapeOf,
  shortfall,
  type Tally,
  tallyOf,
} from "../../rules/probes/lost-work.ts";
import { stringsIn } from "../../rules/probes/steps.ts";
import { showsInternals } from "../../rules/probes/values.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { describeRequest, describeResponse, fieldsOf } from "./alter.ts";
import { describeFault, followsCallOut, hasSteadyMocks, stillMissing } from "./fault-jobs.ts";
import { readAll, readsAfter } from "./follow-ups.ts";
import { callsIn, type Effects, observe } from "./observe.ts";
import { BREACHES_SHOWN, type Breach, fork, type ProbeContext, type ProbedApp } from "./probe.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";

export type Target = { context: ProbeContext; route: Route; start: Sent };

type Run = Effects & { playback: Playback; request: ResolvedRequest; answer: FullResponse; look(): Promise<Effects> };
/** The request undisturbed. `sights` is what reads then showed, where KV may be serving as a cache. */
type Sound = Effects & { answer: FullResponse; sights: Map<Route, string> };
type Verdict = Pick<Breach, "expected" | "actual"> | undefined;

/** Each of these tells the caller something about the data, and that trying again is of no use. */
const STATEMENTS_OF_FACT = [404, 409, 410];

function runWith<Result>(
  underTest: ProbedApp,
  { start }: Target,
  injection: Injection | undefined,
  judge: (run: Run) => Promise<Result>,
): Promise<Result> {
  return fork(underTest, start, async (playback, request) => {
    const look = await observe(playback.world);
    if (injection) await playback.world.hinder({ fault: injection.fault });
    const answer = await playback.send(request);
    return judge({ playback, request, answer, look, ...(await look()) });
  });
}

async function sightsOf({ context, start }: Target, { playback, request, answer }: Run): Promise<Map<Route, string>> {
  const sent = stringsIn(fieldsOf(request).map(([, value]) => value));
  const readings = await readAll(playback, readsAfter(context, playback, start, answer));
  const sightOf = (response: FullResponse): string =>
    shapeOf(response) + sent.map((text) => `${response.text} ${response.headers.location}`.includes(text));
  return new Map([...readings].map(([route, { response }]) => [route, sightOf(response)]));
}

async function judgeSuccess(target: Target, sound: Sound, run: Run, { call }: Injection): Promise<Verdict> {
  const { route, context } = target;
  const { answer, request } = run;
  if (ownsUp(answer, sound.answer)) return undefined;
  const expected = "a 5xx, or all of the work done another way";
  const lost = (what: string): Verdict => ({ expected, actual: `${clip(describeResponse(answer), 120)}, but ${what}` });
  const promised = promisedChanges(sound.changes, route.path, isRead(request));
  const tally = ({ changes, activity }: Effects): Tally => tallyOf(changes, handovers(activity));
  if (call.kind === "outbound") {
    // A message beside a stored record may be a courtesy, unless the route says that it reports such a failure.
    const isTheWork = promised.length === 0 || (route.statuses.includes(502) && handovers(sound.activity).length === 1);
    if (!call.writes || isRead(request) || !isTheWork || notedTrouble(tally(sound), tally(run))) return undefined;
  } else if (!call.writes && isRead(request)) {
    const differs = shapeOf(answer) !== shapeOf(sound.answer);
    return differs ? lost(`with storage in order it is ${clip(describeResponse(sound.answer), 160)}`) : undefined;
  } else if (call.kind === "kv" && sound.changes.some(({ store }) => store !== "kv")) {
    const [stale] = [...(await sightsOf(target, run))].find(([read, sight]) => sound.sights.get(read) !== sight) ?? [];
    return stale && lost(`GET ${stale.path} then answers otherwise than when the call succeeds`);
  }
  const owed = tallyOf(promised, isRead(request) ? [] : handovers(sound.activity));
  const missing = await stillMissing(run.playback.world, context.blueprint, owed, async () => tally(await run.look()));
  return missing.length > 0 ? lost(`this was lost: ${missing.join("; ")}`) : undefined;
}

async function judgeFailure({ route, start }: Target, sound: Sound, run: Run, injection: Injection): Promise<Verdict> {
  const { answer, request, playback } = run;
  const actual = describeResponse(answer);
  if (showsInternals(answer.text)) return { expected: "an answer that does not show the platform's error", actual };
  if (STATEMENTS_OF_FACT.includes(answer.status) && injection.call.kind !== "outbound") {
    return { expected: "a 5xx, since the caller takes this answer for a fact", actual };
  }
  const records = ({ changes }: Effects): Tally => tallyOf(recordsAmong(changes, route.path));
  const work = (effects: Effects): Tally =>
    tallyOf(recordsAmong(effects.changes, route.path), handovers(effects.activity));
  const [written, missing] = [recordsAmong(run.changes, route.path), shortfall(work(sound), work(run))];
  if (isRead(request) || written.length === 0 || missing.length === 0 || notedTrouble(work(sound), work(run)))
    return undefined;
  const half = `${answer.status}, and ${clip(written.map(describeChange).join("; "), 200)}, without ${missing.join("; ")}`;
  if (couldBeBatched(injection)) return { expected: "both writes or neither, as in one batch", actual: half };

  if (followsCallOut(injection) && !hasSteadyMocks(start.scenario)) return undefined;
  // Two stores share no transaction, so it is enough that the caller's next try puts things right.
  const retry = await playback.send(request);
  const after = await run.look();
  const [lacking, doubled] = [shortfall(work(sound), work(after)), shortfall(records(after), records(sound))];
  if (retry.status >= 500 || lacking.length + doubled.length === 0) return undefined;
  const left =
    lacking.length > 0 ? `still lacks ${lacking.join("; ")}` : `leaves one too many of: ${doubled.join("; ")}`;
  return {
    expected: "the first write undone, or a second try that completes it",
    actual: `${half}. A second try (${retry.status}) ${left}`,
  };
}

/** Fails each of the request's calls in turn, but for those whose labels are in `tried`, to which it adds. */
export async function failEachCall(underTest: ProbedApp, target: Target, tried: Set<string>): Promise<Breach[]> {
  const sound = await runWith(underTest, target, undefined, async (run): Promise<Sound> => {
    const usesKv = callsIn(run.activity).some(({ kind, writes }) => kind === "kv" && writes);
    return { ...run, sights: usesKv ? await sightsOf(target, run) : new Map() };
  });
  const injections = isAccepted(sound.answer) ? injectionsFor(sound.activity, "request") : [];
  const breaches: Breach[] = [];
  for (const injection of injections.filter(({ call }) => !tried.has(call.label))) {
    tried.add(injection.call.label);
    await runWith(underTest, target, injection, async (run) => {
      if (!callsIn(run.activity).some(({ failed }) => failed)) return;
      // An object that meets a real fault is reset, and keeps none of what it was writing.
      if (!isAccepted(run.answer) && injection.call.kind === "object_storage") return;
      const verdict = await (isAccepted(run.answer) ? judgeSuccess : judgeFailure)(target, sound, run, injection);
      if (verdict)
        breaches.push({ change: describeFault(injection), request: describeRequest(run.request), ...verdict });
    });
    if (breaches.length >= BREACHES_SHOWN) break;
  }
  return breaches;
}
