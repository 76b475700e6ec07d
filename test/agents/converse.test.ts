import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { type AgentTool, agentTool } from "../../src/agents/types.ts";
import type { Turn } from "../../src/domain/turn.ts";
import { startScriptedRun } from "../support/model-run.ts";
import { call, SCRIPTED_KEY, type Script, type ScriptedAnswer } from "../support/scripted-model.ts";

const FILE = { path: "a.js", content: "export {};" };
const inOrder =
  (...answers: ScriptedAnswer[]): Script =>
  ({ step }) =>
    answers[step - 1] ?? call("finish");
const calls = (...names: string[]): ScriptedAnswer => ({
  toolCalls: names.map((name) => ({ name, input: name === "save" ? FILE : {} })),
});
const tool = (name: string, run: AgentTool["run"]) => agentTool({ name, description: name, input: z.object({}), run });

describe("a conversation", () => {
  test("runs tools until one ends it, and logs each turn and call", async () => {
    const run = await startScriptedRun(inOrder({ text: "Saving.", ...call("save", FILE) }));
    expect((await run.talk()).kind).toBe("done");
    expect(run.saved).toEqual([FILE]);
    expect(run.model.requests.map(({ key, results }) => [key, results])).toEqual([
      ["engineer/api/1/1", []],
      ["engineer/api/1/2", ["Saved a.js."]],
    ]);
    expect(run.journal.events.slice(1).map(({ type }) => type)).toEqual(
      [1, 2].flatMap(() => ["turn.asked", "turn.answered", "tool.called"]),
    );
    const [first, second] = run.events("turn.asked");
    const turn = run.journal.json<Turn>(second?.turn ?? "");
    expect(turn.messages).toEqual([
      { role: "user", text: "Write the recipe list." },
      { role: "assistant", text: "Saving.", toolCalls: [{ name: "save", input: FILE }] },
      { role: "tool", name: "save", text: "Saved a.js." },
    ]);
    expect(turn.tools.map(({ name }) => name)).toEqual(["save", "finish"]);
    expect(first?.chars).toBe(`You write files.Write the recipe list.${JSON.stringify(turn.tools)}`.length);
  });

  test("runs an answer's calls one at a time, and none after the end", async () => {
    const order: string[] = [];
    const tools = ["slow", "quick", "end"].map((name) =>
      tool(name, async () => {
        order.push(`${name} starts`);
        for (let tick = 0; name === "slow" && tick < 50; tick++) await setImmediate();
        order.push(`${name} ends`);
        return { verdict: "ok", text: name, done: name === "end" };
      }),
    );
    const run = await startScriptedRun(inOrder(calls("slow", "bash", "quick", "end", "quick")));
    await run.talk({ tools });
    expect(order).toEqual(["slow starts", "slow ends", "quick starts", "quick ends", "end starts", "end ends"]);
    expect(run.events("tool.called").map(({ verdict }) => verdict)).toEqual(["ok", "refused", "ok", "ok", "skipped"]);
    expect(run.model.requests).toHaveLength(1);
  });

  test("that starts afresh keeps only the last answer's results, under the same keys and verdicts", async () => {
    const script = inOrder(calls("save"), calls("save", "bash"), calls("save"));
    const [whole, condensed] = [await startScriptedRun(script), await startScriptedRun(script)];
    const openings = [undefined, { instructions: "You look.", prompt: "Look.", unlisted: ["save"] }];
    await whole.talk();
    await condensed.talk({ afresh: () => openings.shift() });

    const turns = condensed.events("turn.asked").map(({ turn }) => condensed.journal.json<Turn>(turn));
    expect(turns.map(({ instructions, messages }) => [instructions, messages.length])).toEqual([
      ["You write files.", 1],
      ["You write files.", 3],
      ["You look.", 1],
      ["You look.", 3],
    ]);
    expect(turns[2].messages[0].text).toMatch(
      /^Look\.\n\n## What your last calls gave\nSaved a\.js\.\nThere is no tool/,
    );
    expect(turns.map(({ tools }) => tools.length)).toEqual([2, 2, 1, 1]);
    const placesOf = (run) => run.events("turn.answered").map(({ key, verdicts }) => [key, verdicts]);
    expect(placesOf(condensed)).toEqual(placesOf(whole));
  });

  test("asks exactly as many turns as it may", async () => {
    const run = await startScriptedRun(() => call("save", FILE));
    expect((await run.talk({ maxSteps: 7 })).kind).toBe("out_of_steps");
    expect(run.model.requests).toHaveLength(7);
    expect(run.saved).toHaveLength(7);
  });

  test("refuses a shell, and names the real tools", async () => {
    const run = await startScriptedRun(inOrder(call("run.shell", { command: "ls" })));
    await run.talk();
    expect(run.events("action.refused")).toMatchObject([{ tool: "run.shell", finding: { code: "unknown_tool" } }]);
    expect(run.model.requests[1]?.results[0]).toContain("save, finish");
  });

  test("a tool sees its raw arguments, even those that Mastra gives a meaning", async () => {
    const inputs = [{ resumeData: { approved: false } }, { _background: { enabled: true }, suspendedToolRunId: "1" }];
    const run = await startScriptedRun(inOrder({ toolCalls: inputs.map((input) => ({ name: "note", input })) }, {}));
    const seen: unknown[] = [];
    const note = tool("note", (input) => ({ verdict: "ok", text: "Noted.", done: seen.push(input) === inputs.length }));
    await run.talk({ tools: [{ ...note, input: z.looseObject({}) }] });
    expect(seen).toEqual(inputs);
  });

  test("rejects with what a tool throws, and tells the model nothing", async () => {
    const broken = new Error("The disk is gone.");
    const run = await startScriptedRun(inOrder(calls("check", "check")));
    let runs = 0;
    const check = tool("check", () => {
      runs += 1;
      throw broken;
    });
    await expect(run.talk({ tools: [check] })).rejects.toBe(broken);
    expect([runs, run.model.requests.length]).toEqual([1, 1]);
  });

  test("rejects with the signal's reason while the model is silent", async () => {
    const run = await startScriptedRun(() => {
      run.controller.abort("cancelled");
      return new Promise(() => {});
    });
    await expect(run.talk()).rejects.toBe("cancelled");
  });

  test("runs beside others", async () => {
    const allAsked = Promise.withResolvers<void>();
    const run = await startScriptedRun(async ({ task, step }) => {
      if (run.model.requests.length === 3) allAsked.resolve();
      await allAsked.promise;
      return step === 1 ? call("save", { path: task, content: "" }) : call("finish");
    });
    await Promise.all(["a", "b", "c"].map((task) => run.talk({ task })));
    const later = run.model.requests.filter(({ step }) => step === 2);
    expect(later.map(({ results }) => results)).toEqual(later.map(({ task }) => [`Saved ${task}.`]));
    expect(later).toHaveLength(3);
  });

  test("pays for no answered turn again after a resume", async () => {
    let down = true;
    const run = await startScriptedRun(({ step }) => {
      if (step === 1) return call("save", FILE);
      return down ? { status: 401, body: { error: { message: "Wrong key." } } } : call("finish");
    });
    await expect(run.talk()).rejects.toMatchObject({ kind: "unavailable" });
    down = false;
    const resumed = run.resume();
    expect((await resumed.talk()).kind).toBe("done");
    expect(resumed.saved).toEqual([FILE]);
    expect(run.model.requests.map(({ step }) => step)).toEqual([1, 2, 2]);
    expect(run.model.requests[2]?.body).toEqual(run.model.requests[1]?.body);
    expect(resumed.journal.run.usage.turns).toBe(2);
  });

  test("keeps secrets out of prompts, tools and the log", async () => {
    const run = await startScriptedRun(inOrder(call("save", { path: "a.js", content: `key = "${SCRIPTED_KEY}"` })));
    await run.talk({ prompt: `The vision quotes ${SCRIPTED_KEY}.` });
    expect(run.saved).toEqual([{ path: "a.js", content: 'key = "[redacted]"' }]);
    expect(JSON.stringify(run.model.requests.map(({ body }) => body))).not.toContain(SCRIPTED_KEY);
    expect(run.model.requests[0]?.headers.authorization).toBe(`Bearer ${SCRIPTED_KEY}`);
    const files = readdirSync(run.settings.home, { recursive: true, withFileTypes: true }).filter((f) => f.isFile());
    expect(files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8")).join()).not.toContain(
      SCRIPTED_KEY,
    );
  });
});

describe("a model's faults", () => {
  test.each([
    { name: "arguments cut mid-string", answer: call("save", '{"path":"a.js","content":"export fun') },
    { name: "valid JSON that holds half a file", answer: call("save", FILE) },
    { name: "text alone", answer: { text: "First I will" } },
  ])("a cut-off answer writes nothing and asks for less: $name", async ({ answer }) => {
    const run = await startScriptedRun(inOrder({ ...answer, finishReason: "length" }));
    expect((await run.talk()).kind).toBe("done");
    expect(run.saved).toEqual([]);
    expect(run.model.requests[1]?.messages.at(-1)?.content).toMatch(/cut off.*smaller parts/);
  });

  test("answers that keep being cut off end the conversation, after a resume too", async () => {
    const run = await startScriptedRun(() => ({ ...call("save", FILE), finishReason: "length" }));
    expect((await run.talk()).kind).toBe("cut_off");
    const resumed = run.resume();
    expect((await resumed.talk()).kind).toBe("cut_off");
    expect([run.model.requests.length, run.saved, resumed.saved]).toEqual([3, [], []]);
  });

  test.each([
    { name: "half JSON", input: '{"path":"a.js","content":"export fun', told: [/valid JSON/] },
    { name: "sloppy JSON", input: "{path:'a.js',content:'',}", told: [/valid JSON/] },
    { name: "empty arguments", input: "", told: [/path:/, /content:/] },
    { name: "several wrong fields", input: { path: 1, content: "", tags: "a, b" }, told: [/path:/, /tags:/] },
    { name: "endless nesting", input: `{"extra":${"[".repeat(9_000)}${"]".repeat(9_000)}}`, told: [/valid JSON/] },
  ])("$name is refused with every error, and never repaired", async ({ input, told }) => {
    const run = await startScriptedRun(inOrder(call("save", input)));
    await run.talk();
    expect(run.saved).toEqual([]);
    expect(run.events("tool.called")[0]?.verdict).toBe("invalid");
    for (const words of told) expect(run.model.requests[1]?.results[0]).toMatch(words);
  });

  test("a list sent as a string is decoded, and a JSON file's content is not", async () => {
    const run = await startScriptedRun(inOrder(call("save", { path: "a.json", content: "[1]", tags: '["x"]' })));
    await run.talk();
    expect(run.saved).toEqual([{ path: "a.json", content: "[1]", tags: ["x"] }]);
  });

  test("empty arguments suit a tool that takes none", async () => {
    const run = await startScriptedRun(() => call("finish", ""));
    expect((await run.talk()).kind).toBe("done");
  });

  test.each([
    { text: '<think>{"a": 1}</think>\nIt is done.', left: "It is done." },
    { text: "maybe {this}</think>It is done.", left: "It is done." },
    { text: "Use a <think>tag</think> here.", left: "Use a <think>tag</think> here." },
  ])("reasoning is dropped from prose: $text", async ({ text, left }) => {
    const run = await startScriptedRun(() => ({ text }));
    expect(await run.talk()).toEqual({ kind: "prose", text: left });
  });

  test("an empty answer is asked for again, a few times", async () => {
    const once = await startScriptedRun(inOrder({ text: "<think>and so on" }));
    expect((await once.talk()).kind).toBe("done");
    const always = await startScriptedRun(() => ({}));
    expect(await always.talk()).toEqual({ kind: "prose", text: "" });
    expect(always.model.requests).toHaveLength(3);
  });
});
