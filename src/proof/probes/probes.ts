import { allEnded } from "../../domain/all-ended.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import { isEssential } from "../../domain/proof.ts";
import { labelled, logSection } from "../report.ts";
import { type OnAsset, type ProbeMemory, type Reuse, watchingAssets } from "../reuse/reuse.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { type AppUnderTest, closing, inScratchFolder } from "../tools.ts";
import { Checkpoints } from "./checkpoints.ts";
import { poolOf } from "./pool.ts";
import {
  BREACHES_SHOWN,
  type Breach,
  type Outcome,
  type Probe,
  type ProbeContext,
  type Probed,
  type ProbedApp,
  type ProbeKind,
} from "./probe.ts";

/** When the costly probes run: with the others, only once those have passed, or not at all. */
export type Costly = "together" | "last" | "never";

export type Probing = { kinds: readonly ProbeKind[]; costly: Costly; reuse?: Reuse | undefined };

type Planned = Probe & { id: string; kind: ProbeKind };
type Verdict = Extract<Outcome, { breaches: unknown }>;
type Ran = { probe: Planned; outcome: Outcome; waived?: true };
type Setups = { forked: ProbedApp; fresh: ProbedApp };

const holds = (outcome: Outcome): boolean => "breaches" in outcome && outcome.breaches.length === 0;
const fails = (outcome: Outcome): boolean => "breaches" in outcome && outcome.breaches.length > 0;

/** A probe that hangs or breaks has shown nothing to be safe, so it fails. */
function breakdownOf(error: unknown): Breach {
  if (error instanceof FactoryError && error.kind === "unavailable") throw error;
  if (!(error instanceof ScenarioFailed)) {
    return { change: "its requests", expected: "a Worker that goes on", actual: messageOf(error) };
  }
  const { step, request, expected = "an answer, as in the scenario", actual, summary, log } = error.failure;
  return { change: `it stopped at step ${step}`, request, expected, actual: `${summary} ${actual ?? ""}`.trim(), log };
}

/** A fork keeps the app's module variables, and a busy machine misses deadlines. So only a fresh replay can fail a probe. */
async function outcomeOf({ run, kind }: Planned, { forked, fresh }: Setups): Promise<Outcome> {
  if (typeof run !== "function") return run;
  const attempt = (underTest: ProbedApp): Promise<Outcome> =>
    underTest.queue(() => run(underTest).catch((error) => ({ breaches: [breakdownOf(error)], held: "" })));
  const first = await attempt(forked);
  if (holds(first) || (kind.costly && "inapplicable" in first)) return first;
  const second = await attempt(fresh);
  // Only a pass can clear a failure.
  return fails(first) && !("breaches" in second) ? first : second;
}

const breachLines = ({ change, request, expected, actual }: Breach): string[] => [
  `* ${change}`,
  ...[...labelled("Request", request, 600), ...labelled("Expected", expected), ...labelled("Actual", actual, 500)].map(
    (line) => `  ${line}`,
  ),
];

function findingOf({ id, kind, route }: Planned, { breaches, scenario }: Verdict): Finding {
  const shown = breaches.slice(0, BREACHES_SHOWN);
  return {
    code: "probe_failed",
    message: [
      `Probe ${id} failed${scenario ? `, starting from the scenario ${scenario.id}` : ""}. ${kind.rule}`,
      ...shown.flatMap(breachLines),
      ...logSection([...new Set(shown.flatMap(({ log }) => log ?? []))]),
    ].join("\n"),
    hint: `${kind.remedy} If the vision wants what the app does now, say so with report_blocker, kind probe_wrong.`,
    requirements: scenario?.covers ?? [],
    probe: id,
    ...(scenario && { scenario: scenario.id }),
    ...(route && { route }),
    ...(shown[0]?.file && { file: shown[0].file }),
  };
}

function summarise(ran: readonly Ran[]): Probed {
  const probed: Probed = { findings: [], probes: [], probesNotRun: [] };
  for (const { probe, outcome, waived } of ran) {
    const named = { id: probe.id, kind: probe.kind.name, ...(probe.route && { route: probe.route }) };
    if ("notRun" in outcome) probed.probesNotRun.push({ ...named, why: outcome.notRun, ...(waived && { waived }) });
    if (!("breaches" in outcome)) continue;
    const passed = holds(outcome);
    const detail = passed ? outcome.held : [...new Set(outcome.breaches.map(({ change }) => change))].join("; ");
    probed.probes.push({ ...named, passed, detail });
    if (!passed) probed.findings.push(findingOf(probe, outcome));
  }
  return probed;
}

/** A route that only ever refuses, such as a catch-all 404, can give no probe a start. */
const canSucceed = ({ blueprint }: ProbeContext, route: string | undefined): boolean =>
  blueprint.routes.every(({ id, statuses }) => id !== route || statuses.some((status) => status < 400));

function recallOrRun(probe: Planned, { forked, fresh }: Setups, memory: ProbeMemory | undefined): Promise<Outcome> {
  if (!memory || typeof probe.run !== "function") return outcomeOf(probe, { forked, fresh });
  const watched = (setup: ProbedApp, onAsset: OnAsset): ProbedApp => ({
    ...setup,
    onAsset,
    app: watchingAssets(setup.app, onAsset),
  });
  return memory(probe, async (onAsset) => {
    const outcome = await outcomeOf(probe, { forked: watched(forked, onAsset), fresh: watched(fresh, onAsset) });
    return { outcome, stands: holds(outcome) || "inapplicable" in outcome };
  });
}

async function runOne(probe: Planned, context: ProbeContext, setups: Setups, memory?: ProbeMemory): Promise<Ran> {
  const waiver = context.blueprint.waivers?.find((waived) => waived.probe === probe.id);
  if (waiver && !isEssential(probe.kind.name)) {
    return { probe, outcome: { notRun: `the architect waived it: ${waiver.reason}` }, waived: true };
  }
  const outcome = await recallOrRun(probe, setups, memory);
  const isMoot = "notRun" in outcome && !canSucceed(context, probe.route);
  return { probe, outcome: isMoot ? { inapplicable: outcome.notRun } : outcome };
}

const plan = (kinds: readonly ProbeKind[], context: ProbeContext): Planned[] =>
  kinds.flatMap((kind) =>
    kind.derive(context).map((probe) => ({ ...probe, kind, id: `${kind.name.replaceAll("_", "-")}-${probe.subject}` })),
  );

function withSetups<Result>(fresh: AppUnderTest, work: (setups: Setups) => Promise<Result>): Promise<Result> {
  return inScratchFolder((dir) =>
    closing(poolOf(fresh.app), (app) => {
      const pooled = { ...fresh, app };
      return work({ fresh, forked: { ...pooled, checkpoints: new Checkpoints(pooled, dir) } });
    }),
  );
}

/** Runs every probe of these kinds that the blueprint and the traffic call for. */
export function runProbes(
  underTest: AppUnderTest,
  context: ProbeContext,
  { kinds, costly, reuse }: Probing,
): Promise<Probed> {
  const memory = reuse?.probes(
    context.transcripts,
    context.routes.map(({ id }) => id),
  );
  return withSetups(underTest, async (setups) => {
    const run = (some: readonly ProbeKind[]): Promise<Ran[]> =>
      allEnded(plan(some, context).map((probe) => runOne(probe, context, setups, memory)));
    const first = await run(kinds.filter((kind) => !kind.costly || costly === "together"));
    const goesOn = costly === "last" && !first.some(({ outcome }) => fails(outcome));
    return summarise([...first, ...(goesOn ? await run(kinds.filter((kind) => kind.costly)) : [])]);
  });
}
