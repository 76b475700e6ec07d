import { expect, test } from "vitest";
import { fileList, prompt, section } from "../../src/agents/prompts/sections.ts";
import { partsOf } from "../../src/models/prompt-parts.ts";
import { answerTurn, type NextTurnOptions, nextTurn } from "../../src/models/relay.ts";
import { startModelRun } from "../support/model-run.ts";
import { call } from "../support/scripted-model.ts";

const FILE = { path: "a.js", content: "" };
const FIRST = "engineer/api/1/1";
const coded = (code: string) => expect.objectContaining({ kind: "input", code });

function relayRun(caps = {}) {
  const run = startModelRun({ WORKERWRIGHT_MODEL: "relay" }, caps);
  return {
    ...run,
    next: (options: Partial<NextTurnOptions> = {}) =>
      nextTurn(run.settings, run.journal.id, { waitMs: 300_000, ...options }),
    answer: (key: string, answer: unknown) => answerTurn(run.settings, run.journal.id, key, answer, "scripted"),
  };
}

test("an agent answers each turn, and sees only what is new", async () => {
  const run = relayRun();
  const waiting = run.next();
  const talking = run.talk();
  expect(await waiting).toMatchObject({ key: FIRST, instructions: "You write files.", tools: [{ name: "save" }, {}] });
  run.answer(FIRST, call("save", FILE));
  expect(await run.next({ since: FIRST })).toEqual({
    key: "engineer/api/1/2",
    role: "engineer",
    instructions: "",
    tools: [],
    messages: [
      { role: "assistant", ...call("save", FILE) },
      { role: "tool", name: "save", text: "Saved a.js." },
    ],
  });
  run.answer("engineer/api/1/2", { toolCalls: [{ name: "finish" }] });
  expect((await talking).kind).toBe("done");
  expect(run.events("turn.answered")[0]).toMatchObject({
    agent: "scripted",
    usage: { costUsd: null, estimated: true },
  });
});

test("a named agent is sent no section, file or tool twice, and another agent is sent them all", async () => {
  const run = relayRun();
  const long = (word: string) => `${word} `.repeat(60).trim();
  const [vision, notes, code] = [section("The vision", long("recipes")), section("Notes", long("careful")), long("//")];
  const first = run.talk({ instructions: notes, prompt: prompt(vision, section("The task", long("list"))) });
  await run.next();
  run.answer(FIRST, call("write_file", { path: "a.js", content: code }));
  const seen = `(The same as in turn ${FIRST}.)`;
  expect(await run.next({ agent: "scripted" })).toEqual({
    key: "engineer/api/1/2",
    role: "engineer",
    instructions: seen,
    tools: ["save", "finish"].map((name) => ({ name, description: seen, inputSchema: {} })),
    messages: [
      { role: "user", text: expect.stringContaining(`goes on from turn ${FIRST}`) },
      { role: "tool", name: "write_file", text: expect.stringContaining("no tool") },
    ],
  });
  run.answer("engineer/api/1/2", call("finish", { files: [{ path: "c.js", content: code }] }));
  await first;

  const unseen = [section("The task", long("search")), fileList({ "b.js": code })];
  const whole = prompt(vision, ...unseen, fileList({ "a.js": code, "c.js": code }));
  const second = run.talk({ task: "search", prompt: whole });
  const written = fileList({
    "a.js": `(As you wrote it in turn ${FIRST}.)`,
    "c.js": "(As you wrote it in turn engineer/api/1/2.)",
  });
  expect((await run.next({ agent: "scripted" }))?.messages).toEqual([
    { role: "user", text: prompt(section("The vision", seen), ...unseen, written) },
  ]);
  expect((await run.next({ agent: "another" }))?.messages).toEqual([{ role: "user", text: whole }]);
  run.answer("engineer/search/1/1", call("finish"));
  await second;
});

test("a prompt's parts join up to it, and a heading inside a file starts none", () => {
  const file = fileList({ "a.md": "# Title\n## Part" });
  const pieces = ["## One\n", file, "\n", "text", "<work>\n", "</file>", '<file path="open">\n'];
  for (const a of pieces) {
    for (const b of pieces) for (const c of pieces) expect(partsOf(a + b + c).join("")).toBe(a + b + c);
  }
  expect(partsOf(`## One\n${file}\n## Two\n`)).toEqual(["## One\n", file, "\n", "## Two\n"]);
});

test("turns come oldest first, by role, and not once they have an answer", async () => {
  const run = relayRun();
  const talks = (["designer", "judge", "tester"] as const).map((role) => run.talk({ role, instructions: role }));
  expect((await run.next({ role: "planner, tester" }))?.role).toBe("tester");
  expect((await run.next({ role: "builder" }))?.role).toBe("designer");
  expect(await run.next({ role: "architect", waitMs: 10 })).toBeNull();
  run.answer("designer/api/1/1", call("finish"));
  expect(await run.next({ since: "designer/api/1/1" })).toMatchObject({ role: "judge", instructions: "judge" });
  await expect(run.next({ role: "painter" })).rejects.toEqual(coded("role_unknown"));
  await expect(run.next({ since: "judge/none/1/1" })).rejects.toEqual(coded("turn_unknown"));
  for (const role of ["judge", "tester"]) run.answer(`${role}/api/1/1`, call("finish"));
  await Promise.all(talks);
});

test("a bad answer is refused, and the turn stays open", async () => {
  const run = relayRun();
  const talking = run.talk();
  await run.next();
  const deep = JSON.parse(`${"[".repeat(500)}${"]".repeat(500)}`);
  const bad = ["finish", null, {}, { text: " " }, { tool_calls: [] }, { toolCalls: [{ name: "save", arguments: {} }] }];
  for (const answer of [...bad, call("save", deep)]) {
    expect(() => run.answer(FIRST, answer)).toThrow(coded("answer_invalid"));
  }
  expect(() => run.answer("../../events", call("finish"))).toThrow(coded("turn_unknown"));
  run.answer(FIRST, call("finish"));
  expect(() => run.answer(FIRST, { text: "Before the driver has read it." })).toThrow(coded("turn_already_answered"));
  expect((await talking).kind).toBe("done");
  expect(() => run.answer(FIRST, { text: "After." })).toThrow(coded("turn_already_answered"));
});

test("an answer left while the run is stopped is taken on resume", async () => {
  const run = relayRun();
  const talking = run.talk();
  await run.next();
  const waiting = run.next({ role: "judge" });
  run.controller.abort("interrupted");
  await expect(talking).rejects.toBe("interrupted");
  run.journal.append({ type: "run.stopped", status: "interrupted" });
  expect([await waiting, await run.next()]).toEqual([null, null]);
  run.answer(FIRST, call("finish"));
  expect((await run.resume().talk()).kind).toBe("done");
});

test("an answer that would pass the cap is kept for a higher one", async () => {
  const run = relayRun({ maxTokens: 5_000 });
  const talking = run.talk();
  await run.next();
  run.answer(FIRST, { text: "word ".repeat(10_000) });
  await expect(talking).rejects.toMatchObject({ code: "cap_reached" });
  expect(run.journal.run.usage.turns).toBe(0);
  expect((await run.resume({ maxTokens: 50_000 }).talk()).kind).toBe("prose");
});
