import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { operations } from "../../src/operations/table.ts";
import { listRunIds } from "../../src/store/runs/runs.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logTurn } from "../support/logged-run.ts";
import { connect } from "./support/connect.ts";
import { writePantry } from "./support/pantry.ts";

type Schema = { properties?: Record<string, Schema>; maximum?: number; description?: string };
const fieldsOf = (schema: unknown): Record<string, Schema> => (schema as Schema).properties ?? {};

describe.each([{ app: undefined }, { app: "pantry" }])("the tools of a server with app $app", ({ app }) => {
  async function open() {
    const { settings } = openProject();
    writePantry(settings);
    const server = await connect({ settings, app });
    return { ...server, tools: (await server.client.listTools()).tools };
  }

  test("say when to use them, and name a sibling that is on this server", async () => {
    const { tools } = await open();
    for (const { name, description = "" } of tools) {
      const [, instead = ""] = /^USE WHEN .+DO NOT USE WHEN (.+)$/s.exec(description) ?? [];
      const siblings = tools.filter((other) => other.name !== name && instead.includes(other.name));
      expect.soft(siblings.length, name).toBeGreaterThan(0);
    }
  });

  test("have hints and output schemas, and a dry run where they destroy or reach outward", async () => {
    for (const { name, annotations = {}, inputSchema, outputSchema } of (await open()).tools) {
      const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
      expect([typeof readOnlyHint, typeof destructiveHint, outputSchema?.type]).toEqual([
        "boolean",
        "boolean",
        "object",
      ]);
      if (destructiveHint || openWorldHint) expect.soft(fieldsOf(inputSchema), name).toHaveProperty("dryRun");
      expect(fieldsOf(inputSchema).waitSeconds?.maximum ?? 0).toBeLessThan(50);
      expect(fieldsOf(inputSchema)).not.toHaveProperty("detach");
    }
  });

  test("page their lists by 20, and by 100 at most", async () => {
    const lists = (await open()).tools.filter(
      ({ name, outputSchema }) => name.endsWith("_list") || fieldsOf(outputSchema).items,
    );
    expect(lists.length).toBeGreaterThan(1);
    for (const { inputSchema, outputSchema } of lists) {
      expect(Object.keys(fieldsOf(outputSchema))).toEqual(expect.arrayContaining(["items", "nextCursor"]));
      expect(fieldsOf(inputSchema)).toMatchObject({ limit: { maximum: 100, description: "(default 20)" }, cursor: {} });
    }
  });

  test("refuse an unknown argument with a code, a message and a hint", async () => {
    const { tools, refusal } = await open();
    for (const { name } of tools) {
      expect(await refusal(name, { nonsense: true })).toEqual({
        code: "invalid_input",
        message: expect.stringContaining("nonsense"),
        hint: expect.stringContaining(name),
      });
    }
  });

  test("are OpenAI functions too, with the same schema", async () => {
    const { host, tools } = await open();
    expect(host.tools.map(({ openai }) => openai)).toEqual(
      tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        function: { name, description, parameters: inputSchema },
      })),
    );
  });
});

test("an operation is a tool exactly when anyone may call it", async () => {
  const { host, refusal } = await connect(openProject());
  const names = host.tools.map(({ mcp }) => mcp.name);
  for (const [name, { caller }] of Object.entries(operations)) {
    expect(names.includes(name), name).toBe(caller === "anyone");
    if (caller === "human") expect(await refusal(name)).toMatchObject({ code: "unknown_tool" });
  }
});

test("a hint that names a command also names its tool", async () => {
  const { refusal } = await connect(openProject());
  expect((await refusal("run_status", { runId: "missing" })).hint).toContain("run_list");
});

test("a result that is too long keeps its shape, and can be read whole in parts", async () => {
  const { settings } = openProject();
  const journal = beginLog(settings);
  const text = 'A "long" answer. '.repeat(300);
  for (let n = 1; n <= 30; n++) journal.append({ type: "question.answered", question: `Q${n}`, asked: "?", text });
  journal.close();

  const { call, refusal } = await connect({ settings });
  const page = await call("run_events", { type: "question", limit: 25 });
  expect(JSON.stringify(page).length).toBeLessThan(50_000);
  expect(page.items).toHaveLength(25);
  let whole = "";
  for (let offset = 0; offset !== null; ) {
    const part = await call("result_read", { resultId: page.clipped.resultId, offset });
    expect(part.clipped).toBeUndefined();
    whole += part.text;
    offset = part.nextOffset;
  }
  expect(JSON.parse(whole)).toMatchObject({ items: Array(25).fill({ text }), nextCursor: page.nextCursor });
  expect(await refusal("result_read", { resultId: "gone" })).toMatchObject({ code: "result_unknown" });
});

test("paths in arguments stay inside the workspace", async () => {
  const { dir, settings } = openProject();
  const elsewhere = openProject().dir;
  const outside = join(elsewhere, "notes.md");
  for (const file of [outside, join(dir, "inside.md"), join(dir, ".env.local")]) writeFileSync(file, "Keep notes.\n");
  symlinkSync(elsewhere, join(dir, "link"), "junction");
  symlinkSync(join(elsewhere, "unmade"), join(dir, "dangling"), "junction");
  mkdirSync(settings.out);
  symlinkSync(elsewhere, join(settings.out, "linked"), "junction");

  const { refusal } = await connect({ settings });
  const calls: [string, Record<string, unknown>][] = [
    ["run_start", { vision: outside }],
    ["run_start", { vision: "../notes.md" }],
    ["run_start", { vision: "link/notes.md" }],
    ["run_start", { vision: "inside.md", specs: [outside] }],
    ["run_start", { vision: "inside.md", model: ` replay:${outside}` }],
    ["run_resume", { model: `replay:${outside}` }],
    ["eval_run", { out: "link/new/folder" }],
    ["eval_run", { out: "dangling" }],
    ["eval_run", { model: "relay", visions: [outside] }],
    ["app_verify", { app: elsewhere }],
    ["sandbox_start", { app: "linked" }],
    ["deploy_request", { app: "..", env: "staging", dryRun: true }],
  ];
  for (const [tool, input] of calls) expect(await refusal(tool, input)).toMatchObject({ code: "outside_workspace" });
  for (const vision of [".env.local", ".npmrc", ".git/config", "keys/prod.env", "site.pem"]) {
    expect(await refusal("run_start", { vision })).toMatchObject({ code: "secret_file" });
  }
  expect(listRunIds(settings)).toEqual([]);
});

test("runs, reports and the constitution are resources, and the report says who judged", async () => {
  const { settings } = openProject();
  const journal = beginLog(settings);
  logTurn(journal, "engineer", "store", { agent: "one" });
  logTurn(journal, "judge", "store", { agent: "one" });
  journal.close();

  const { read } = await connect({ settings });
  const json = async (path: string) => JSON.parse(await read(`workerwright://${path}`));
  expect((await json("runs")).items).toMatchObject([{ id: journal.id }]);
  expect(await json(`runs/${journal.id}`)).toMatchObject({ next: expect.stringContaining("run_resume") });
  expect(await json(`runs/${journal.id}/report`)).toMatchObject({ builderWasJudge: "yes" });
  expect(await read("workerwright://constitution")).toMatch(/^# /);
  await expect(read("workerwright://runs/missing")).rejects.toMatchObject({ data: { code: "run_not_found" } });
});

test("the prompt and the instructions name only tools that exist", async () => {
  const { client, host } = await connect(openProject());
  const { messages } = await client.getPrompt({ name: "relay_build", arguments: { vision: "A shopping list." } });
  const text = JSON.stringify(messages);
  expect(text).toContain("A shopping list.");
  const named = `${text} ${client.getInstructions()}`.match(/\b(?:run|turn|sandbox|deploy|result)_\w+/g) ?? [];
  expect(named).toEqual(expect.arrayContaining(["turn_next", "turn_answer"]));
  expect(host.tools.map(({ mcp }) => mcp.name)).toEqual(expect.arrayContaining(named));
});
