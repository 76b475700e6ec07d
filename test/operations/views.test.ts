import { expect, onTestFinished, test } from "vitest";
import type { EventBody } from "../../src/domain/events.ts";
import { planView } from "../../src/operations/views/plan-view.ts";
import { reportSchema, runReport } from "../../src/operations/views/report.ts";
import { type Evidence, requirementState } from "../../src/operations/views/requirement-states.ts";
import { runView, runViewSchema } from "../../src/operations/views/run-view.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logAttempt, logDesign, loggedPlan, logRelease, logTurn } from "../support/logged-run.ts";

function openLog(options: Parameters<typeof beginLog>[1] = {}, env = {}) {
  const { settings } = openProject(env);
  const journal = beginLog(settings, options);
  onTestFinished(() => journal.close());
  return { journal, view: () => runView(journal, settings), report: () => runReport(journal, settings) };
}

const fault = (code: string) => ({ code, message: "It went wrong.", hint: "Try: workerwright resume" });

test.each([
  { name: "every scenario passed", results: { a: "passed", b: "passed" }, state: "proven" },
  { name: "one failed", results: { a: "passed", b: "failed" }, state: "failed" },
  { name: "one was skipped", results: { a: "passed", b: "skipped" }, state: "unproven" },
  { name: "one never ran", results: { a: "passed" }, state: "unproven" },
  { name: "only an upgrade was skipped", results: { a: "passed", b: "skipped" }, kind: "upgrade", state: "proven" },
  { name: "an upgrade failed", results: { a: "passed", b: "failed" }, kind: "upgrade", state: "failed" },
  { name: "a probe failed", results: { a: "passed", b: "passed" }, probe: true, state: "failed" },
  { name: "the review holds", proof: "review", verdict: "holds", state: "reviewed" },
  { name: "the review fails", proof: "review", verdict: "fails", state: "failed" },
  { name: "the review is missing", proof: "review", verdict: "missing", state: "unproven" },
  { name: "only a person can check", proof: "manual", state: "manual" },
])(
  "a requirement is $state when $name",
  ({ results = {}, kind = "test", proof = "scenario", verdict, probe, state }) => {
    const evidence = {
      scenarios: [
        { id: "a", kind: "test", covers: ["R1"] },
        { id: "b", kind, covers: ["R1"] },
      ],
      results: new Map(Object.entries(results)),
      findings: probe ? [{ ...fault("probe_failed"), requirements: ["R1"] }] : [],
      review: verdict ? [{ subject: "R1", verdict }] : [],
    } as unknown as Evidence;
    expect(requirementState({ id: "R1", proof: proof as "scenario" }, evidence)).toBe(state);
  },
);

test("only the last release gate proves a requirement, never a builder's check", () => {
  const { journal, view } = openLog();
  logDesign(journal);
  const scenarios = [{ id: "needs-key", status: "passed" as const }];
  journal.append({ type: "check.ran", task: "store", attempt: 1, passed: true, scenarios, findings: [] });
  expect(view()).toMatchObject({ requirements: { total: 4, proven: 0 }, scenarios: { total: 6, passed: 1 } });
  logRelease(journal);
  logRelease(journal, { counts: "failed", home: "skipped" });
  expect(runViewSchema.parse(view()).requirements).toMatchObject({ proven: 2, failed: 1, unproven: 1 });
});

test("a parked task blocks its dependents only, and nothing runs without a driver", () => {
  const { journal, view } = openLog();
  const statuses = () => view().tasks.map(({ id, status }) => `${id} ${status}`);
  logDesign(journal);
  logAttempt(journal, "store");
  logAttempt(journal, "page");
  expect(statuses()).toEqual(["store running", "count pending", "page running"]);
  journal.append({ type: "task.parked", task: "store", cause: fault("attempts_spent"), findings: [] });
  expect(statuses()).toEqual(["store stuck", "count blocked", "page running"]);
  journal.close();
  expect(view().status).toBe("interrupted");
  expect(statuses()).toEqual(["store stuck", "count blocked", "page pending"]);
});

test.each([
  ["ready", undefined, "preview wall"],
  ["planned", undefined, "resume ID"],
  ["needs_approval", undefined, "approve ID"],
  ["stuck", "attempts_spent", 'resume ID --hint "what to try instead"'],
  ["stuck", "cap_reached", "resume ID --max-cost 40"],
  ["unavailable", "replay_diverged", "resume ID --model relay"],
])("a run that is %s (%s) says to type: %s", (status, code, command) => {
  const { journal, view } = openLog();
  journal.append({ type: "run.stopped", status, cause: code && fault(code) } as EventBody);
  expect(view().next).toBe(`workerwright ${command.replace("ID", journal.id)}`);
});

test("under npm start, commands are typed that way", () => {
  const { journal, view } = openLog({}, { npm_lifecycle_event: "start", npm_package_name: "workerwright" });
  journal.append({ type: "run.stopped", status: "interrupted", cause: fault("any") });
  expect(view()).toMatchObject({
    next: `npm start -- resume ${journal.id}`,
    cause: { hint: "Try: npm start -- resume" },
  });
});

test("a replay stays labelled after the relay takes over", () => {
  const { journal, view } = openLog({ model: "replay:/wall.jsonl" });
  logTurn(journal, "planner", "plan", {});
  const models = Object.fromEntries(Object.keys(journal.run.settings.models).map((role) => [role, "relay"]));
  journal.append({ type: "run.resumed", refill: false, settings: { ...journal.run.settings, models } } as EventBody);
  expect(view()).toMatchObject({ replay: true, sources: ["relay", "replay"] });
});

test.each([
  ["one", "one", "yes"],
  ["one", "two", "no"],
  ["one", undefined, "unknown"],
])("builder %s and judge %s: the same agent? %s", (builder, judge, expected) => {
  const { journal, report } = openLog();
  logTurn(journal, "engineer", "store", { agent: builder });
  logTurn(journal, "judge", "store", { agent: judge });
  expect(report().builderWasJudge).toBe(expected);
});

test("the report ties requirements to their sentences, and tells each task's story", () => {
  const { journal, report } = openLog();
  const place = { task: "store", attempt: 1 };
  logDesign(journal);
  logAttempt(journal, "store");
  journal.append({
    type: "action.refused",
    ...place,
    role: "engineer",
    tool: "write_file",
    finding: fault("not_yours"),
  });
  const blocker = { kind: "scenario_wrong", reason: "It counts twice." } as const;
  journal.append({ type: "attempt.ended", ...place, outcome: "blocker", findings: [], blocker });
  journal.append({ type: "ruling.made", ...place, owner: "store", by: "tester", text: "It stands." });
  logAttempt(journal, "store", 2);
  const diff = journal.put("diff --git a/m.sql b/m.sql\n--- a/m.sql\n+++ b/m.sql\n@@ -1 +1,2 @@\n--- old\n+a\n+b\n");
  journal.append({
    type: "task.accepted",
    task: "store",
    owner: "store",
    changes: { "m.sql": diff },
    commit: "c",
    diff,
    note: "N",
  });
  const broken = { kind: "blank_answer", target: "list", description: "Blanks a route" } as const;
  const results = [
    { ...broken, id: "b1", caughtBy: "counts" },
    { ...broken, id: "b2", caughtBy: null },
  ];
  journal.append({ type: "sabotage.ran", round: 1, results });
  const harmless = [{ id: "b2", reason: "It answers nothing." }];
  logAttempt(journal, "sabotage-1");
  journal.append({
    type: "ruling.made",
    task: "sabotage-1",
    attempt: 1,
    owner: "sabotage-1",
    by: "tester",
    text: "T",
    harmless,
  });
  logRelease(journal, {}, { notes: ["KV lags."] });

  const shown = reportSchema.parse(report());
  expect(shown.requirements[2]).toMatchObject({
    state: "proven",
    sentences: [{ id: "S3", text: "Anyone can see how many messages there are." }],
    scenarios: [{ id: "counts", status: "passed" }],
  });
  expect(shown.tasks[0]).toMatchObject({
    attempts: 2,
    note: "N",
    refusals: [{ tool: "write_file" }],
    diff: { added: 2, removed: 1 },
  });
  expect(shown.disputes).toMatchObject([{ ...blocker, ruling: { by: "tester", amended: false } }]);
  expect(shown.sabotage).toMatchObject({
    total: 2,
    caught: 1,
    rulings: ["T"],
    results: [{}, { harmless: "It answers nothing." }],
  });
  expect(shown.productionNotes).toEqual(["KV lags."]);
});

test("the plan of a change says what was added, changed and removed", () => {
  const [kept, reworded, added] = loggedPlan.requirements;
  const requirements = [kept, { ...reworded, text: "Oldest first." }, { ...added, id: "R9" }];
  const { journal } = openLog({ previous: { plan: { requirements } } });
  journal.append({ type: "plan.accepted", plan: loggedPlan });
  expect(planView(journal)?.change).toMatchObject({
    added: [{ id: "R3" }, { id: "R4" }],
    changed: [{ id: "R2", was: "Oldest first." }],
    removed: [{ id: "R9" }],
  });
});
