import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openJournal, verifyLog } from "../../src/store/runs/runs.ts";
import { answerQuestion } from "../../src/workflows/engine/steer.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { wallBlueprint, wallFiles, wallPlan, wallScenarios } from "../support/wall-app.ts";

test("builds an app through a provider, with independent tasks at once and a commit for each", async () => {
  const pageAsked = Promise.withResolvers<void>();
  const shop = await openWorkshop(
    scriptedTeam({
      // Answered only once its sibling is under way, so tasks that ran in turn would never end.
      "store/1/1": () => pageAsked.promise.then(() => handIn(wallFiles.store)),
      "page/1/1": () => {
        pageAsked.resolve();
        return handIn(wallFiles.page);
      },
    }),
  );
  const record = await shop.build({ browser: true });

  expect(endOf(record)).toBe("ready");
  expect(record.run.releases.at(-1)?.scenarios.map(({ status }) => status)).toEqual(Array(6).fill("passed"));
  expect(record.run.sabotage?.results.filter(({ caughtBy }) => caughtBy === null)).toEqual([]);
  expect(verifyLog(shop.settings, record.id).ok).toBe(true);

  const git = (...args: string[]) => execFileSync("git", args, { cwd: shop.appDir, encoding: "utf8" });
  expect(git("log", "--format=%s").split("\n")).toEqual(
    expect.arrayContaining(["Build store", "Build count", "Build page"]),
  );
  expect(git("status", "--porcelain")).toBe("");
  expect(shop.read("src/count.js")).toBe(wallFiles.count["src/count.js"]);
  expect(record.run.work.get("count")?.accepted?.note).toMatch(
    /Wrote src\/count\.js\.\nPassed \d scenarios after the last write: .*counts/,
  );

  for (const key of ["engineer/store/1/1", "designer/page/1/1"]) {
    const { instructions, tools } = shop.asked(key) ?? expect.unreachable();
    expect(instructions.length + JSON.stringify(tools).length).toBeLessThan(12_000);
  }
  expect(shop.asked("engineer/count/1/1")?.prompt).toContain("INSERT INTO messages");
});

test("a cyclic plan is refused by name and mended in part; --plan-only then stops before the architect", async () => {
  const [store, ...others] = wallPlan.tasks;
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { ...wallPlan, tasks: [{ ...store, dependsOn: ["count"] }, ...others] }),
      "plan/1/2": call("submit_plan", { tasks: [store] }),
    }),
  );
  const record = await shop.build({ planOnly: true });

  expect(endOf(record)).toBe("planned");
  expect(shop.asked("planner/plan/1/2")?.results[0]).toMatch(/cycle.*(store.*count|count.*store)/is);
  expect(record.run.plan?.tasks).toEqual(wallPlan.tasks);
  expect(shop.model.requests.some(({ role }) => role === "architect")).toBe(false);
});

const question = {
  id: "Q1",
  text: "Who may read the messages?",
  options: ["Anyone", "Only the key's holder"],
  sentences: ["S1", "S2"],
  blocks: ["R2"],
  whyNoDefault: "Either choice could publish what was meant to be private.",
};

test.each([
  { name: "from Mastra's snapshot", loseSnapshot: false },
  { name: "with Mastra's database deleted", loseSnapshot: true },
])("a true blocker suspends the run, and an answer resumes it $name", async ({ loseSnapshot }) => {
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { ...wallPlan, questions: [question] }),
      "plan/2/1": call("submit_plan", { requirements: [{ ...wallPlan.requirements[1], sentences: ["S2", "A1"] }] }),
    }),
  );
  const waiting = await shop.build({ planOnly: true });
  expect(endOf(waiting)).toBe("needs_answer");
  expect(endOf(await shop.resume(waiting.id))).toBe("needs_answer");

  expect(existsSync(join(waiting.dir, "workflow.db"))).toBe(true);
  if (loseSnapshot) rmSync(join(waiting.dir, "workflow.db"));
  const journal = openJournal(shop.settings, waiting.id);
  expect(() => answerQuestion(journal, "Q2", "1")).toThrow(/no open question Q2/);
  answerQuestion(journal, "q1", "1");
  journal.close();

  expect(endOf(await shop.resume(waiting.id))).toBe("planned");
  expect(shop.asked("planner/plan/2/1")?.prompt).toContain(
    'A1 Asked "Who may read the messages?", the author answered: Anyone',
  );
});

test("a route can decide whether to serve a designer's page, whose scenarios wait for the designer", async () => {
  const route = {
    id: "home",
    method: "GET",
    path: "/",
    handler: "src/count.js#home",
    statuses: [200, 302],
    does: "Serves",
  };
  const home = `
export function home({ env, url }) {
  if (url.search) return new Response(null, { status: 302, headers: { location: "/" } });
  return env.ASSETS.fetch(new URL("/index.html", url));
}
`;
  const steps = [
    { http: "GET /?old", route: "home", expect: { status: 302 } },
    { http: "GET /", route: "home", expect: { status: 200, text: { $contains: "<h1>The wall" } } },
  ];
  const tasks = wallPlan.tasks.map((task) => (task.id === "page" ? { ...task, dependsOn: ["count"] } : task));
  const pages = [{ ...wallBlueprint.pages[0], route: "home" }];
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { ...wallPlan, tasks }),
      "blueprint/1/1": call("submit_blueprint", { ...wallBlueprint, pages, routes: [...wallBlueprint.routes, route] }),
      "scenarios/1/1": call("submit_scenarios", {
        scenarios: [...wallScenarios, { id: "served", name: "serves", covers: ["R3"], steps }],
      }),
      "count/1/1": handIn({ "src/count.js": wallFiles.count["src/count.js"] + home }),
    }),
  );
  const record = await shop.build();
  expect(endOf(record)).toBe("ready");
  expect(record.run.releases.at(-1)?.scenarios).toContainEqual({ id: "served", status: "passed" });
});

test("the architect's bounce goes back to the planner, and the loop is bounded", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      plan: call("submit_plan", wallPlan),
      blueprint: call("decline", { reason: "Counting belongs with storing." }),
    }),
  );
  const record = await shop.build();

  expect(endOf(record)).toMatch(/^stuck: bounces_spent/);
  expect(eventsOf(record, "plan.accepted")).toHaveLength(3);
  expect(shop.asked("planner/plan/2/1")?.prompt).toContain("Counting belongs with storing.");
});

test("one faulty item costs the architect that item alone, and the judge sees only work that passed the gates", async () => {
  const [pin, ...routes] = wallBlueprint.routes;
  const abort = new AbortController();
  const shop = await openWorkshop(
    scriptedTeam({
      "blueprint/1/1": call("submit_blueprint", { ...wallBlueprint, routes: [{ ...pin, method: "SEND" }, ...routes] }),
      "blueprint/1/2": call("submit_blueprint", { routes: [pin] }),
      scenarios: () => {
        abort.abort("cancelled");
        return { text: "" };
      },
    }),
  );
  const record = await shop.build({}, abort.signal);

  expect(endOf(record)).toBe("cancelled");
  expect(shop.asked("architect/blueprint/1/2")?.results[0]).toContain("routes:pin.method");
  expect(record.run.blueprint?.routes.map(({ id }) => id)).toEqual(["pin", "list", "count"]);
  expect(shop.model.requests.filter(({ key }) => key.startsWith("judge/blueprint/"))).toHaveLength(1);
});
