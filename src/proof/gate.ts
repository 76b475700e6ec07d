import { dryRun } from "../cloudflare/dry-run.ts";
import type { LoadedApp } from "../cloudflare/sandbox/types.ts";
import { allEnded } from "../domain/all-ended.ts";
import type { Finding } from "../domain/finding.ts";
import type { Proof, ScenarioResult } from "../domain/proof.ts";
import type { Scenario } from "../domain/scenario.ts";
import { scenarioCost } from "../rules/probes/steps.ts";
import { productionNotes } from "../rules/storage-notes.ts";
import { readFolder } from "../store/files/trees.ts";
import { BROWSER_PROBE_KINDS, PROBE_KINDS } from "./probes/kinds.ts";
import { type Costly, runProbes } from "./probes/probes.ts";
import { transcriptsOf } from "./probes/starts.ts";
import type { Transcript } from "./probes/transcript.ts";
import { runOnFilledTables } from "./rehearsal/filled-tables.ts";
import { migrationsOf } from "./rehearsal/migrations.ts";
import { rehearse } from "./rehearsal/rehearsal.ts";
import { scenarioFinding, startFinding } from "./report.ts";
import { probeAfterLook } from "./reuse/after-look.ts";
import { playOrRecall } from "./reuse/play.ts";
import { Reuse } from "./reuse/reuse.ts";
import { runScenario } from "./scenario/runner.ts";
import { testSecrets } from "./scenario/secrets.ts";
import { staticChecks } from "./static-checks.ts";
import { tableFindings } from "./tables.ts";
import { type AppUnderTest, closing, type ProofTools } from "./tools.ts";
import type { CheckScope, ReleaseOptions, Subject } from "./types.ts";

const EMPTY: Proof = { findings: [], scenarios: [], probes: [], probesNotRun: [], notes: [] };

const unrun = ({ id }: Scenario): ScenarioResult => ({ id, status: "skipped", exchanges: [], screenshots: [] });

export async function boots(tools: ProofTools, { dir, spec, seed }: Subject): Promise<Finding[]> {
  const start = async (): Promise<Finding[]> => {
    await closing(await tools.sandbox.load(dir), async (app) => {
      await (await app.open({ secrets: testSecrets(spec.blueprint, seed) })).close();
    });
    return [];
  };
  // Every file is still a placeholder, so only the compiler's findings count.
  const [statics, started] = await allEnded([
    staticChecks(dir, spec.blueprint, "all", tools.onCommand),
    start().catch((error) => [startFinding(error)]),
  ]);
  return [...statics.filter(({ code }) => code === "compile_error"), ...started];
}

export async function check(tools: ProofTools, subject: Subject, scope: CheckScope): Promise<Proof> {
  const checking = staticChecks(subject.dir, subject.spec.blueprint, { files: scope.files }, tools.onCommand);
  // Only a check that passes can be followed by `finish`, so no other need pay for the costly probes.
  const costly = async (findings: readonly Finding[]): Promise<Costly> =>
    findings.length === 0 && (await checking).length === 0 ? "last" : "never";
  const [statics, proof] = await allEnded([
    checking,
    exercise(tools, subject, scope, { costly, previous: scope.previous, screenshotDir: scope.screenshotDir }),
  ]);
  return { ...proof, findings: [...statics, ...proof.findings] };
}

export async function verify(tools: ProofTools, subject: Subject, options: ReleaseOptions): Promise<Proof> {
  const { blueprint, scenarios } = subject.spec;
  const everything = {
    scenarios: scenarios.map(({ id }) => id),
    tables: blueprint.tables.map(({ name }) => name),
    routes: blueprint.routes.map(({ id }) => id),
  };
  // The compiler runs beside the scenarios, and its first error ends them: they would only repeat it, at length.
  const broken = new AbortController();
  const queue: ProofTools["queue"] = (work) =>
    tools.queue(() => (broken.signal.aborted ? Promise.reject(broken.signal.reason) : work()));
  const checking = staticChecks(subject.dir, blueprint, "all", tools.onCommand).then((findings) => {
    if (findings.some(({ code }) => code === "compile_error")) broken.abort();
    return findings;
  });
  const unlessBroken = <Result>(error: unknown, otherwise: Result): Promise<Result> =>
    broken.signal.aborted ? Promise.resolve(otherwise) : Promise.reject(error);
  const exercising = exercise({ ...tools, queue }, subject, everything, { ...options, costly: async () => "together" });
  const [statics, proof, deployment] = await allEnded([
    checking,
    exercising.catch((error) => unlessBroken(error, EMPTY)),
    dryRun(subject.dir, tools.onCommand, broken.signal).catch((error) => unlessBroken(error, [])),
  ]);
  if (broken.signal.aborted) return { ...EMPTY, findings: statics };
  return {
    ...proof,
    findings: [...statics, ...proof.findings, ...deployment],
    notes: [...proof.notes, ...productionNotes(blueprint)],
  };
}

const reuseFor = ({ remembering, browser }: ProofTools, subject: Subject): Reuse | undefined =>
  remembering && new Reuse(remembering, subject, browser !== undefined);

export async function play(
  tools: ProofTools,
  subject: Subject,
  scenarios: readonly Scenario[],
  screenshotDir?: string,
): Promise<ScenarioResult[]> {
  if (scenarios.length === 0) return [];
  const app = await tools.sandbox.load(subject.dir).catch(startFinding);
  if ("code" in app) return neverStarted(app, scenarios).scenarios;
  const underTest = { ...tools, app, blueprint: subject.spec.blueprint, seed: subject.seed };
  const options = { screenshotDir, reuse: reuseFor(tools, subject) };
  const played = await closing(app, () => allEnded(scenarios.map((each) => playOrRecall(underTest, each, options))));
  return played.map(({ result }) => result);
}

/** All that needs the app to run. */
async function exercise(
  tools: ProofTools,
  subject: Subject,
  scope: Omit<CheckScope, "files"> & Partial<Pick<CheckScope, "files">>,
  { screenshotDir, previous, costly }: ReleaseOptions & { costly(findings: readonly Finding[]): Promise<Costly> },
): Promise<Proof> {
  const { spec, seed } = subject;
  const due = spec.scenarios.filter(({ id }) => scope.scenarios.includes(id));
  let app: LoadedApp;
  try {
    app = await tools.sandbox.load(subject.dir);
  } catch (error) {
    return neverStarted(startFinding(error), due);
  }
  return closing(app, async () => {
    const underTest: AppUnderTest = {
      app,
      blueprint: spec.blueprint,
      seed,
      browser: tools.browser,
      queue: tools.queue,
    };
    const transcripts = new Map<string, Transcript>();
    const reuse = reuseFor(tools, subject);
    const run = async (scenario: Scenario, earlier?: LoadedApp): Promise<ScenarioResult> => {
      if (earlier)
        return underTest.queue(() => runScenario(scenario, { ...underTest, screenshotDir, previous: earlier }));
      const { result, transcript } = await playOrRecall(underTest, scenario, { screenshotDir, reuse });
      if (transcript) transcripts.set(scenario.id, transcript);
      return result;
    };
    // A migration of the earlier version can no longer be changed.
    const settled = previous ? migrationsOf(readFolder(previous.dir)) : {};
    const isOpen = (path: string): boolean => scope.files?.includes(path) ?? !(path in settled);
    // A slow scenario that started last would be left running alone.
    const slowestFirst = due
      .filter(({ kind }) => kind !== "upgrade")
      .sort((a, b) => scenarioCost(b.steps) - scenarioCost(a.steps));
    const [tables, filled, current, rehearsed] = await allEnded([
      underTest.queue(() => tableFindings(underTest, scope)),
      underTest.queue(() => runOnFilledTables(tools.sandbox, migrationsOf(readFolder(subject.dir)), isOpen)),
      allEnded(slowestFirst.map((scenario) => run(scenario))),
      previous && rehearse({ tools, underTest, subject, previous, run, due: scope.files && scope.scenarios }),
    ]);
    const results = [...current, ...(rehearsed?.scenarios ?? [])];
    const outcomes = due.map((scenario) => ({
      scenario,
      result: results.find(({ id }) => id === scenario.id) ?? unrun(scenario),
    }));
    const failures = outcomes.flatMap(({ scenario, result }) =>
      result.failure ? [scenarioFinding(spec, scenario, result.failure)] : [],
    );
    const findings = [...tables, ...filled.findings, ...failures, ...(rehearsed?.findings ?? [])];
    const routes = spec.blueprint.routes.filter(({ id }) => scope.routes.includes(id));
    const played = outcomes.map((outcome) => ({ ...outcome, transcript: transcripts.get(outcome.scenario.id) }));
    const context = { spec, blueprint: spec.blueprint, dir: subject.dir, routes };
    const kinds = scope.pagesOnly ? BROWSER_PROBE_KINDS : PROBE_KINDS;
    const probing = { kinds, costly: await costly(findings), reuse };
    const afterLook =
      findings.length === 0 && (await probeAfterLook(underTest, context, [...transcripts.values()], probing));
    const probed =
      afterLook ||
      (await runProbes(
        underTest,
        { ...context, transcripts: await transcriptsOf(underTest, played, routes) },
        probing,
      ));
    if (!scope.files && findings.length + probed.findings.length === 0) reuse?.keepProbed(probed);
    return {
      ...probed,
      findings: [...findings, ...probed.findings],
      scenarios: outcomes.map(({ result }) => result),
      notes: [...filled.notes, ...(rehearsed?.notes ?? [])],
      ...(rehearsed && { rehearsal: rehearsed.rehearsal }),
      ...(reuse && { reused: reuse.reused }),
    };
  });
}

function neverStarted(finding: Finding, due: readonly Scenario[]): Proof {
  const failure = { code: finding.code, step: 1, summary: "The app did not start.", log: [] };
  const scenarios = due.map((scenario): ScenarioResult => ({ ...unrun(scenario), status: "failed", failure }));
  return { ...EMPTY, findings: [finding], scenarios };
}
