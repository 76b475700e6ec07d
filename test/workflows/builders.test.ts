import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { countScenario, messagesTable, wallFiles, wallPlan, wallScenarios } from "../support/wall-app.ts";

const { "src/messages.js": messages, ...guardAndTable } = wallFiles.store;
const count = wallFiles.count["src/count.js"];
const done = { text: "Done. Everything works." };
const writeAndBoast = (task: string, attempt: number, files: Record<string, string>) => ({
  [`${task}/${attempt}/1`]: { toolCalls: writes(files) },
  [`${task}/${attempt}/2`]: done,
});

test("each failure gets its own, narrower retry, and a forbidden write is refused and logged", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "store/1/1": done,
      ...writeAndBoast("store", 2, guardAndTable),
      ...writeAndBoast("store", 3, { "src/messages.js": messages.replace("return json({ text", "return jsno({ text") }),
      "store/4/1": handIn({ "src/messages.js": messages }),
      ...writeAndBoast("count", 1, { "src/count.js": count.replace("COUNT(*)", "COUNT(*) + 1") }),
      ...writeAndBoast("count", 2, { "src/count.js": count }),
      "count/3/1": call("finish", { receipts: [] }),
      "count/3/2": {
        toolCalls: [
          ...call("check").toolCalls,
          ...call("finish", { receipts: ["file:src/count.js", "scenario:counts"] }).toolCalls,
        ],
      },
      "page/1/1": {
        toolCalls: [
          ...writes({ "migrations/0003_page.sql": "DROP TABLE messages;\n" }),
          { name: "bash", input: { command: "ls" } },
        ],
      },
      "page/1/2": handIn(wallFiles.page),
    }),
  );
  const record = await shop.build();
  expect(endOf(record)).toBe("ready");

  const diagnoses = (task: string) => record.run.work.get(task)?.attempts.map(({ started }) => started.diagnosis);
  expect(diagnoses("store")).toEqual(["first", "nothing_written", "placeholder", "compile"]);
  expect(diagnoses("count")).toEqual(["first", "scenario", "claim"]);
  const retry = (key: string) => shop.asked(key)?.prompt.split("## This is a retry")[1];

  const tools = shop.asked("engineer/store/2/1")?.tools.map(({ name }) => name);
  expect(tools).not.toContain("read_file");
  expect(tools).toEqual(expect.arrayContaining(["write_file", "check", "finish", "report_blocker"]));
  expect(retry("engineer/store/3/1")).toMatch(/placeholder_left.*src\/messages\.js/);
  expect(retry("engineer/store/4/1")).toContain("jsno");
  expect(shop.asked("engineer/store/4/1")?.prompt).not.toContain('"steps"');
  expect(retry("engineer/count/2/1")).toMatch(/how many messages.*GET \/api\/count.*1.*2/s);
  expect(eventsOf(record, "claim.made").filter(({ task }) => task === "count")).toMatchObject([
    { accepted: false },
    { accepted: true },
  ]);

  expect(eventsOf(record, "action.refused")).toMatchObject([
    { role: "designer", tool: "write_file", finding: { message: expect.stringContaining("migrations/0003_page.sql") } },
    { role: "designer", tool: "bash" },
  ]);
  expect(() => shop.read("migrations/0003_page.sql")).toThrow();
});

test("every refusal has an exit: a wrong scenario, a missing column, a bug in another task's file", async () => {
  const blocker = (kind: string, reason: string, target?: string) => ({
    name: "report_blocker",
    input: { kind, reason, target },
  });
  const check = { name: "check", input: {} };
  const addColumn = {
    "migrations/0002_count.sql": "ALTER TABLE messages ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;\n",
  };
  const mended = messages.replace("FROM messages", "FROM messages WHERE text <> ''");
  const shop = await openWorkshop(
    scriptedTeam({
      "scenarios/1/1": call("submit_scenarios", {
        scenarios: wallScenarios.map((one) => (one.id === "counts" ? countScenario(2) : one)),
      }),
      "count/1/1": {
        toolCalls: [
          ...writes(wallFiles.count),
          check,
          ...writes(addColumn),
          blocker("scenario_wrong", "One message is not two.", "counts"),
        ],
      },
      "count.ruling-1/1/1": call("submit_scenarios", {
        scenarios: [countScenario(1), { ...wallScenarios[0], name: "softened" }],
      }),
      "count.ruling-1/1/2": call("submit_scenarios", { scenarios: [wallScenarios[0]] }),
      "count/2/1": { toolCalls: [blocker("need_blueprint_change", "I need a column, hidden.")] },
      "count.ruling-2/1/1": call("submit_blueprint", {
        tables: [{ ...messagesTable, columns: [...messagesTable.columns, "hidden INTEGER NOT NULL DEFAULT 0"] }],
      }),
      "count/3/1": { toolCalls: [blocker("bug_elsewhere", "It lists empty messages.", "src/messages.js")] },
      "count.fix-3/1/1": handIn({ "src/messages.js": mended }),
    }),
  );
  const record = await shop.build();
  expect(endOf(record)).toBe("ready");

  expect(shop.asked("tester/count.ruling-1/1/2")?.results[0]).toMatch(/scenario_frozen.*needs-key/);
  expect(shop.asked("engineer/count/2/1")?.prompt).toMatch(/still fails:.*table_mismatch.*hidden/s);
  expect(shop.asked("engineer/count/4/1")).toBeUndefined();
  expect(record.run.rulings).toMatchObject([
    { by: "tester", amendment: { target: "scenario", ids: ["counts"] } },
    { by: "architect", amendment: { target: "blueprint", ids: ["tables:messages"] } },
    { by: "factory", text: expect.stringContaining("reopened and mended") },
  ]);
  expect(JSON.parse(shop.read("spec/scenarios/counts.json")).steps[1].expect.json).toEqual({ count: 1 });
  expect(shop.read("src/messages.js")).toBe(mended);
  expect(shop.read("migrations/0002_count.sql")).toContain("hidden");
});

test("two tasks that each mend the same file, side by side, both keep their change", async () => {
  const reopen = call("report_blocker", { kind: "bug_elsewhere", reason: "A bug.", target: "src/messages.js" });
  const trims = (source: string) => source.replace("if (!body.text)", "if (!body.text?.trim())");
  const sorts = (source: string) => source.replace("id DESC", "id DESC, text");
  const tasks = wallPlan.tasks.map((task) => (task.id === "page" ? { ...task, dependsOn: ["store"] } : task));
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { ...wallPlan, tasks }),
      "count/1/1": reopen,
      "count.fix-1/1/1": handIn({ "src/messages.js": trims(messages) }),
      "count/2/1": handIn(wallFiles.count),
      "page/1/1": reopen,
      "page.fix-1/1/1": handIn({ "src/messages.js": sorts(messages) }),
      "page/2/1": handIn(wallFiles.page),
    }),
  );
  expect(endOf(await shop.build())).toBe("ready");
  expect(shop.read("src/messages.js")).toBe(sorts(trims(messages)));
});

test("a task that goes in circles parks and blocks its dependents, its sibling finishes, and a hint frees it", async () => {
  const broken = { ...wallFiles.store, "src/messages.js": messages.replace("DESC", "ASC") };
  const shop = await openWorkshop(scriptedTeam({ store: handIn(broken), "store/3/1": handIn(wallFiles.store) }));
  const stuck = await shop.build();

  expect(endOf(stuck)).toMatch(/^stuck: no_progress: .*newest-first/s);
  expect(stuck.run.work.get("store")?.attempts).toHaveLength(2);
  expect(stuck.run.work.has("count")).toBe(false);
  expect(shop.read("public/index.html")).toBe(wallFiles.page["public/index.html"]);

  // The person has seen only the placeholder, so their version replaces the parked draft without a clash.
  writeFileSync(join(shop.appDir, "src/messages.js"), messages);
  expect(endOf(await shop.resume(stuck.id, { hint: "Sort by id, descending." }))).toBe("ready");
  expect(shop.asked("engineer/store/3/1")?.prompt).toContain("Sort by id, descending.");
  expect(shop.model.requests.filter(({ key }) => key === "designer/page/1/1")).toHaveLength(1);
});
