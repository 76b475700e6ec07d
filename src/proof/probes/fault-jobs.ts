import { isDeepStrictEqual } from "node:util";
import type { World } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint, Trigger } from "../../domain/blueprint.ts";
import type { Scenario, Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import {
  handovers,
  type Injection,
  injectionsFor,
  notedTrouble,
  recordsAmong,
  shortfall,
  type Tally,
  tallyOf,
} from "../../rules/probes/lost-work.ts";
import { scenarioCost } from "../../rules/probes/steps.ts";
import { durationMs } from "../../rules/scenario/templates.ts";
import { cronTrigger } from "../../rules/scenario/verbs/cron.ts";
import { callsIn, costToRepeat, type Effects, observe } from "./observe.ts";
import { BREACHES_SHOWN, type Breach, fork, forkAt, type Outcome, type ProbeContext, type ProbedApp } from "./probe.ts";

/** Something that sets a job off. `on` opens a world just before it, and `act` does it. */
type Occasion = {
  scenario: Scenario;
  on<Result>(
    underTest: ProbedApp,
    work: (world: World, act: () => Promise<unknown>) => Promise<Result>,
  ): Promise<Result>;
};

const MINUTE_MS = 60_000;
/** Looks are taken on the way, since later work may clear away what was owed. */
const WAITS_MS = [MINUTE_MS, 10 * MINUTE_MS, 120 * MINUTE_MS];
const OCCASIONS_TRIED = 4;

export const describeFault = ({ fault: { label, nth, how } }: Injection): string =>
  `${nth > 0 ? "the second call of" : "the call"} ${label} ${how === "throws" ? "fails" : "is answered with a 503"}, once`;

/** Whether a call that is made again gets the answer that it got before. Otherwise two runs cannot be compared. */
export const hasSteadyMocks = ({ mocks = {} }: Scenario): boolean =>
  Object.values(mocks).every(({ replies }) => replies.every((reply) => isDeepStrictEqual(reply, replies[0])));

export const followsCallOut = ({ earlier }: Injection): boolean => earlier.some(({ kind }) => kind === "outbound");

const steadyFirst = (a: Occasion, b: Occasion): number =>
  Number(hasSteadyMocks(b.scenario)) - Number(hasSteadyMocks(a.scenario));

export async function runCrons(world: World, { triggers }: Blueprint): Promise<void> {
  for (const { schedule } of triggers) if (schedule) await world.cron(schedule);
}

/** What is owed and never turns up, though retries, alarms and crons all get their chance. */
export async function stillMissing(
  world: World,
  blueprint: Blueprint,
  owed: Tally,
  done: () => Promise<Tally>,
): Promise<string[]> {
  let missing = shortfall(owed, await done());
  const chances = [
    () => runCrons(world, blueprint),
    ...WAITS_MS.map((ms) => () => world.advance(ms)),
    () => runCrons(world, blueprint),
  ];
  for (const chance of blueprint.triggers.length > 0 ? chances : []) {
    if (missing.length === 0) break;
    await chance();
    const now = shortfall(owed, await done());
    missing = missing.filter((effect) => now.includes(effect));
  }
  return missing;
}

function driverOf(step: Step, trigger: Trigger, blueprint: Blueprint): ((world: World) => Promise<void>) | undefined {
  const { kind, schedule = "" } = trigger;
  if (isStep(step, "advance")) return kind === "alarm" ? (world) => world.advance(durationMs(step.advance)) : undefined;
  return isStep(step, "cron") && cronTrigger(blueprint, step.cron) === trigger
    ? (world) => world.cron(schedule)
    : undefined;
}

/** Where the scenarios set this job off and it writes, the cheapest first. */
export function occasionsOf({ transcripts, blueprint }: ProbeContext, trigger: Trigger): Occasion[] {
  const busy = transcripts.filter(({ activity }) =>
    callsIn(activity.filter(({ kind }) => kind === trigger.kind)).some(({ writes }) => writes),
  );
  const bySteps = busy.flatMap(({ scenario }) =>
    scenario.steps.flatMap((step, index) => {
      const drive = driverOf(step, trigger, blueprint);
      if (!drive) return [];
      const on: Occasion["on"] = (underTest, work) =>
        forkAt(underTest, { scenario, index }, ({ world }) => work(world, () => drive(world)));
      return [{ scenario, on, cost: scenarioCost(scenario.steps.slice(0, index)) }];
    }),
  );
  const senders = busy
    .flatMap(({ sent }) => sent)
    .filter(({ activity }) =>
      activity?.calls.some(({ kind, label }) => kind === "queue" && label.startsWith(`${trigger.binding}.`)),
    );
  const byRequests = senders.map((start) => {
    const on: Occasion["on"] = (underTest, work) =>
      fork(underTest, start, (playback, request) => work(playback.world, () => playback.send(request)));
    return { scenario: start.scenario, on, cost: costToRepeat(start) };
  });
  return [...bySteps, ...byRequests].sort((a, b) => steadyFirst(a, b) || a.cost - b.cost).slice(0, OCCASIONS_TRIED);
}

const workOf = ({ changes, activity }: Effects): Tally => tallyOf(recordsAmong(changes, ""), handovers(activity));

/** Once one service has been called, a message to another is taken for a notice about that call. */
const isNotice = ({ call, earlier }: Injection): boolean =>
  call.kind === "outbound" &&
  (!call.writes || earlier.some(({ kind, writes, label }) => kind === "outbound" && writes && label !== call.label));

async function failJobCall(
  underTest: ProbedApp,
  occasion: Occasion,
  sound: Effects,
  injection: Injection,
): Promise<Breach[]> {
  return occasion.on(underTest, async (world, act) => {
    const look = await observe(world);
    await world.hinder({ fault: injection.fault });
    await act();
    const first = await look();
    if (!callsIn(first.activity).some(({ failed }) => failed)) return [];
    const owed = workOf(sound);
    const missing = await stillMissing(world, underTest.blueprint, owed, async () => workOf(await look()));
    const gaveUpOpenly = injection.call.kind === "outbound" && notedTrouble(owed, workOf(await look()));
    const change = describeFault(injection);
    if (missing.length > 0 && !gaveUpOpenly) {
      return [
        {
          change,
          expected: "the work done by a retry or by the next run",
          actual: `two hours later, this is still lost: ${missing.join("; ")}`,
        },
      ];
    }
    // Where another service is called, each try may rightly leave a row.
    const isRedelivery = injection.fault.during === "queue" && handovers(sound.activity).length === 0;
    const doubled = isRedelivery ? shortfall(workOf(first), owed) : [];
    return doubled.length > 0
      ? [
          {
            change,
            expected: "each write once, though the message comes again",
            actual: `one too many of: ${doubled.join("; ")}`,
          },
        ]
      : [];
  });
}

export async function failEachJobCall(
  underTest: ProbedApp,
  trigger: Trigger,
  occasions: readonly Occasion[],
): Promise<Outcome> {
  const runs: { occasion: Occasion; sound: Effects }[] = [];
  for (const occasion of occasions) {
    const sound = await occasion.on(underTest, async (world, act) => {
      const look = await observe(world);
      await act();
      return look();
    });
    runs.push({ occasion, sound });
  }
  const [best] = runs
    .filter(({ sound }) => workOf(sound).size > 0)
    .sort((a, b) => steadyFirst(a.occasion, b.occasion) || workOf(b.sound).size - workOf(a.sound).size);
  if (!best) return { inapplicable: "it was not seen to change a record" };
  const injections = injectionsFor(best.sound.activity, trigger.kind).filter(
    (injection) => !isNotice(injection) && (hasSteadyMocks(best.occasion.scenario) || !followsCallOut(injection)),
  );
  if (injections.length === 0) return { inapplicable: "it made no call that can fail" };
  const breaches: Breach[] = [];
  for (const injection of injections) {
    if (breaches.length < BREACHES_SHOWN)
      breaches.push(...(await failJobCall(underTest, best.occasion, best.sound, injection)));
  }
  return {
    scenario: best.occasion.scenario,
    breaches,
    held: `No work was lost to any of ${injections.length} fault(s).`,
  };
}
