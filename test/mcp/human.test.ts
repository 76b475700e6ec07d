import { expect, test, vi } from "vitest";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { beginLog, loggedPlan } from "../support/logged-run.ts";
import { connect } from "./support/connect.ts";
import { personsBrowser } from "./support/person.ts";

const title = "Lunch";
const PROMPTS = {
  human_notify: { title },
  human_show: { title },
  human_confirm: { title },
  human_select: { title, options: ["Soup", "Salad"] },
  human_form: { title, fields: [{ name: "guests", label: "Guests", type: "number" }] },
};

async function open(env: NodeJS.ProcessEnv = { WORKERWRIGHT_HUMAN: "on" }) {
  const { settings } = openProject(env);
  const person = personsBrowser();
  return { settings, person, ...(await connect({ settings, openUrl: person.openUrl })) };
}

test("every tool refuses at once unless the channel is on", async () => {
  const { refusal, person } = await open({});
  for (const [tool, prompt] of Object.entries(PROMPTS)) {
    expect(await refusal(tool, prompt)).toMatchObject({ code: "human_off", hint: expect.stringContaining("=on") });
  }
  expect(person.pages).toEqual([]);
});

test("a dry run, and a form that asks for a password, disturb nobody", async () => {
  const { call, refusal, person } = await open();
  for (const [tool, prompt] of Object.entries(PROMPTS)) await call(tool, { ...prompt, dryRun: true });
  expect(
    await refusal("human_form", { title, fields: [{ name: "pin", label: "PIN", type: "password" }] }),
  ).toMatchObject({
    code: "secret_field_refused",
    message: expect.stringContaining("model's context"),
  });
  expect(person.pages).toEqual([]);
});

test("a prompt stays open between calls, and is shown once", async () => {
  const { call, person } = await open();
  const replies = [
    ["human_show", true],
    ["human_confirm", undefined],
    ["human_select", "Salad"],
    ["human_form", { guests: 3 }],
  ] as const;
  for (const [tool, value] of replies) {
    const ask = (waitSeconds: number) => call(tool, { ...PROMPTS[tool], waitSeconds });
    for (const _ of [1, 2]) expect(await ask(0)).toMatchObject({ done: false, result: null });
    await person.reply(await vi.waitUntil(() => person.pages.shift(), PATIENTLY), value);
    expect((await ask(45)).result).toEqual(value ? { action: "accept", value } : { action: "cancel" });
    expect(person.pages).toEqual([]);
  }
});

test("a blocking question opens the run's page once, even between calls, and no result holds its address", async () => {
  const { call, person, settings } = await open();
  const journal = beginLog(settings);
  await call("run_wait", { waitSeconds: 0 });
  const question = { id: "Q1", text: "Who?", options: ["A", "B"], sentences: ["S1"], blocks: ["R1"], whyNoDefault: "" };
  journal.append({ type: "plan.accepted", plan: { ...loggedPlan, questions: [question] } });
  journal.append({ type: "run.stopped", status: "needs_answer" });
  journal.close();

  const page = await vi.waitUntil(() => person.pages[0], PATIENTLY);
  expect(page.hash).toBe(`#/runs/${journal.id}`);
  const result = await call("turn_next");
  expect(result).toMatchObject({
    run: { questions: [question] },
    next: expect.stringContaining("open in their browser"),
  });
  expect(JSON.stringify(result)).not.toContain(page.pathname.replaceAll("/", ""));
  expect(person.pages).toHaveLength(1);
});
