import { expect, test } from "vitest";
import type { Defect } from "../../src/domain/proof.ts";
import { runReport } from "../../src/operations/views/report.ts";
import { lookOf } from "../../src/surfaces/cli/render/look.ts";
import { renderReport } from "../../src/surfaces/cli/render/report.ts";
import { marks } from "../support/scripted-judge.ts";
import { call, type Script } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, type Lines, openWorkshop, reviewOf, scriptedTeam } from "../support/scripted-team.ts";
import { wallFiles, wallPlan } from "../support/wall-app.ts";

const serious: Defect = { text: "A message of spaces is pinned.", serious: true };
const minor: Defect = { text: "The error does not say how long a message may be.", serious: false };
const passing =
  (more: object): Script =>
  (request) =>
    marks(request, 4, undefined, more);
const newSummary = call("submit_plan", { summary: "Mended." });

test.each<{ name: string; named: Defect[]; lines: Lines; summary: string; statuses: string[] }>([
  { name: "a minor defect costs no turn", named: [minor], lines: {}, summary: wallPlan.summary, statuses: ["known"] },
  {
    name: "a serious one is mended once, and only what the judge confirms counts as mended",
    named: [serious, minor],
    lines: { "plan.mend-1/1/1": newSummary, "judge:plan.mend-1": passing({ mended: [1], defects: [serious] }) },
    summary: "Mended.",
    statuses: ["mended", "known", "known"],
  },
  {
    name: "a mend that fails leaves the plan that passed",
    named: [serious],
    lines: {
      "plan.mend-1/1/1": newSummary,
      "judge:plan.mend-1": (request) => marks(request, 1, undefined, { mended: [1] }),
    },
    summary: wallPlan.summary,
    statuses: ["known"],
  },
  {
    name: "the author may decline",
    named: [serious],
    lines: { "plan.mend-1/1/1": call("decline", { reason: "The vision allows it." }) },
    summary: wallPlan.summary,
    statuses: ["known"],
  },
])("$name", async ({ named, lines, summary, statuses }) => {
  const shop = await openWorkshop(scriptedTeam({ "judge:plan": passing({ defects: named }), ...lines }));
  const record = await shop.build({ planOnly: true });
  expect([endOf(record), record.run.plan?.summary]).toEqual(["planned", summary]);
  expect(runReport(record, shop.settings).defects.map(({ status }) => status)).toEqual(statuses);
});

test("a blueprint's mend finds the architect's first prompt in the cache", async () => {
  const abort = new AbortController();
  const cancel = () => {
    abort.abort("cancelled");
    return { text: "" };
  };
  const declined = call("decline", { reason: "The vision allows it." });
  const shop = await openWorkshop(
    scriptedTeam({
      "judge:blueprint": passing({ defects: [serious] }),
      "blueprint.mend-1/1/1": declined,
      scenarios: cancel,
    }),
  );
  const record = await shop.build({}, abort.signal);
  const first = eventsOf(record, "turn.asked").find(({ role }) => role === "architect");
  const architect = runReport(record, shop.settings).characters.byRole.find(({ role }) => role === "architect");
  expect(shop.asked("architect/blueprint.mend-1/1/1")?.prompt).toContain("none of the defects is real");
  expect(architect?.cacheable).toBeGreaterThan((first?.chars ?? Infinity) * 0.95);
});

test("a task's mend outlives an outage and ships, one that breaks the app does not, and the report lists the rest", async () => {
  const trimmed = wallFiles.store["src/messages.js"].replace("!body.text", "!body.text?.trim()");
  const [review] = reviewOf().toolCalls ?? [];
  const lines: Lines = {
    "judge:store": passing({ defects: [serious] }),
    "store.mend-1/1/1": handIn({ "src/messages.js": trimmed }),
    "judge:store.mend-1": passing({ mended: [1] }),
    "judge:count": passing({ defects: [{ text: "The count can be stale.", serious: true }] }),
    "count.mend-1/1/1": handIn({ "src/count.js": "export function count( {" }),
    "count.mend-1/1/2": { text: "I give up." },
    "review-1/1/1": call("submit_review", { ...review?.input, defects: [minor.text] }),
  };
  const outage = () => ({ status: 401, body: { error: { message: "No." } } });
  const shop = await openWorkshop(scriptedTeam({ ...lines, "count.mend-1/1/1": outage }));
  const { id, run } = await shop.build();
  expect(run.status).toBe("unavailable");
  shop.recast(scriptedTeam(lines));
  const record = await shop.resume(id);

  expect(endOf(record)).toBe("ready");
  expect(shop.asked("engineer/store.mend-1/1/1")?.prompt).toContain(`1. ${serious.text}`);
  expect(record.run.work.get("count.mend-1")?.parked?.cause.code).toBe("mend_failed");
  expect([shop.read("src/messages.js"), shop.read("src/count.js")]).toEqual([trimmed, wallFiles.count["src/count.js"]]);
  const report = runReport(record, shop.settings);
  expect(report).toMatchObject({
    predates: [],
    defects: [
      { task: "store", status: "mended" },
      { task: "count", status: "known", serious: true },
      { by: "reviewer", status: "known", text: minor.text },
    ],
  });
  const text = renderReport(report, lookOf({ write() {} }, {}, shop.dir));
  expect(text).toMatch(/2 known.*Known defects\n.*count, serious, named by the judge: The count can be stale/s);
  expect(text).toMatch(/Characters\n +Role +Turns +Read +Written +Cacheable\n +planner +1 +[\d,]+ +[\d,]+ +0%/);
});
