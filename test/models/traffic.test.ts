import { expect, test } from "vitest";
import { trafficByRole } from "../../src/models/traffic.ts";
import { answerText } from "../../src/models/turn-text.ts";
import { startScriptedRun } from "../support/model-run.ts";
import { call } from "../support/scripted-model.ts";

const SHARED = `## The vision\n${"Keep recipes. ".repeat(400)}\n\n`;
const OWN = `## The task\n${"List them. ".repeat(100)}`;
const finish = call("finish");

test.each([
  { name: "the same opening", second: { prompt: `${SHARED}## The task\nSearch.` }, hits: true },
  { name: "the same section in another place", second: { prompt: `${OWN}\n\n${SHARED}` }, hits: false },
  { name: "other instructions", second: { instructions: "You draw pages." }, hits: false },
  { name: "other tools", second: { tools: [], maxSteps: 1 }, hits: false },
  { name: "another model", second: { role: "judge" as const }, hits: false },
])("a later turn with $name: cached is $hits", async ({ second, hits }) => {
  const run = await startScriptedRun(() => finish, { WORKERWRIGHT_JUDGE_MODEL: "local/other" });
  await run.talk({ prompt: SHARED + OWN });
  await run.talk({ prompt: SHARED + OWN, role: "designer", task: "page", ...second });
  const [first, later] = trafficByRole(run.journal);
  const read = run.events("turn.asked")[0]?.chars ?? 0;
  expect(first).toEqual({ role: "engineer", turns: 1, read, written: answerText(finish).length, cacheable: 0 });
  expect(later?.cacheable).toBe(hits ? read - OWN.length : 0);
});

test.each([
  { name: "a conversation's second turn finds all of its first", prompt: SHARED, hits: true },
  { name: "a short prompt is never cached", prompt: OWN, hits: false },
])("$name", async ({ prompt, hits }) => {
  const run = await startScriptedRun(({ step }) => (step === 1 ? call("save", { path: "a", content: "" }) : finish));
  await run.talk({ prompt });
  expect(trafficByRole(run.journal)[0]?.cacheable).toBe(hits ? run.events("turn.asked")[0]?.chars : 0);
});
