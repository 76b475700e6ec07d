import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { type HumanChannel, openHumanChannel } from "../../src/surfaces/human/channel.ts";
import { browserLaunch, noticeLaunch } from "../../src/surfaces/human/desktop.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { call, startScriptedModel } from "../support/scripted-model.ts";
import { scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION, wallPlan } from "../support/wall-app.ts";

const notice = { title: "Carry on?" };

function atTerminal(typed: string, env = {}) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  input.write(typed);
  const human = openHumanChannel({ settings: openProject(env).settings, terminal: { input, output } });
  return { human, input, printed: () => String(output.read()) };
}

const confirm = (human: HumanChannel) => human.confirm(notice);
const select = (allowOther: boolean) => (human: HumanChannel) =>
  human.select({ ...notice, options: ["Red", "Green"], allowOther });
const form = (human: HumanChannel) =>
  human.form({
    ...notice,
    fields: [
      { name: "seats", label: "Seats", type: "number" },
      { name: "trial", label: "Trial", type: "boolean" },
      { name: "note", label: "Note", required: false },
    ],
  });
const accepted = (value: unknown) => ({ action: "accept", value });

test.each([
  ["a yes", confirm, "y\n", accepted(true)],
  ["a no", confirm, "no\n", { action: "cancel" }],
  ["a bare Enter", confirm, "\n", { action: "cancel" }],
  ["a number off the list, then one on it", select(false), "7\n2\n", accepted("Green")],
  ["words of one's own", select(true), "Blue\n", accepted("Blue")],
  ["a form with a slip", form, "many\n3\nn\n\n", accepted({ seats: 3, trial: false })],
  ["a form that is left", form, "3\n", { action: "cancel" }],
] as const)("at a terminal: %s", async (_name, ask, typed, reply) => {
  const { human, input } = atTerminal(typed);
  input.end();
  expect(await ask(human)).toEqual(reply);
});

test("silence is a timeout, and an abort a cancel; a prompt's control characters are dropped", async () => {
  const { human, printed } = atTerminal("");
  expect(await human.show({ title: "Read\u001b[2J this" }, { timeoutMs: 1 })).toEqual({ action: "timeout" });
  expect(printed()).toContain("Read this");
  const stop = new AbortController();
  const asking = human.confirm(notice, { signal: stop.signal });
  stop.abort();
  expect(await asking).toEqual({ action: "cancel" });
});

test("with no terminal the channel is off, and refuses at once", async () => {
  const openUrl = vi.fn(async () => true);
  const human = openHumanChannel({ settings: openProject().settings, openUrl });
  const calls = [
    human.notify(notice),
    human.show(notice),
    confirm(human),
    select(true)(human),
    form(human),
    human.openRun("x"),
  ];
  expect(await Promise.all(calls.map((each) => each.catch(({ code }) => code)))).toEqual(Array(6).fill("human_off"));
  expect(openUrl).not.toHaveBeenCalled();
  expect(atTerminal("", { WORKERWRIGHT_HUMAN: "off" }).human.medium).toBe("off");
});

test("a browser that does not open is an error, not a wait", async () => {
  const human = openHumanChannel({
    settings: openProject({ WORKERWRIGHT_HUMAN: "on", BROWSER: "no-such-browser" }).settings,
  });
  await expect(confirm(human).finally(human.close)).rejects.toMatchObject({ code: "human_unreachable" });
});

test.each([
  [{ name: "pin", label: "PIN", type: "password" }, "secret_field_refused"],
  [{ name: "stripe_api_key", label: "Paste it here" }, "secret_field_refused"],
  [{ name: "word", label: "Your password:" }, "secret_field_refused"],
  [{ name: "rule", label: "Password rules for members" }, "accept"],
  [{ name: "plan", label: "Plan", type: "choice" }, "invalid_input"],
] as const)("the field %j gives %s", async (field, outcome) => {
  const asking = atTerminal("typed\n").human.form({ ...notice, fields: [field] });
  expect(await asking.then(({ action }) => action).catch(({ code }) => code)).toBe(outcome);
});

test.each(["darwin", "win32", "linux"] as const)(
  "on %s, a notice's text is data and never part of a script",
  (platform) => {
    const text = `"; quit '$(x)`;
    const { args, env } = noticeLaunch("Done", text, { DISPLAY: ":0" }, platform) ?? expect.unreachable();
    expect([...args, ...Object.values(env ?? {})].filter((word) => word.includes("quit"))).toEqual([text]);
    expect(browserLaunch("http://127.0.0.1/x", { DISPLAY: ":0" }, platform)?.args.at(-1)).toBe("http://127.0.0.1/x");
  },
);

/** A project whose planner asks one question, and whose desktop programs only write down their arguments. */
async function projectWithDesktop(whilePlanning = () => {}) {
  const question = {
    id: "Q1",
    text: "Who reads?",
    options: ["Anyone", "Members"],
    sentences: ["S2"],
    blocks: ["R2"],
    whyNoDefault: "It may be private.",
  };
  const model = await startScriptedModel(
    scriptedTeam({
      "plan/1/1": () => {
        whilePlanning();
        return call("submit_plan", { ...wallPlan, questions: [question] });
      },
      "plan/2/1": call("submit_plan", { setAside: [{ sentences: ["A1"], reason: "asks_nothing" }] }),
    }),
  );
  onTestFinished(() => model.close());
  const project = openProject(model.env);
  writeFileSync(join(project.dir, "wall.md"), WALL_VISION);
  for (const name of ["browser", "notify-send", "osascript"]) {
    writeFileSync(join(project.dir, name), `#!/bin/sh\necho "$@" > "$0.txt"\n`, { mode: 0o755 });
  }
  const env = {
    WORKERWRIGHT_HUMAN: "on",
    DISPLAY: ":0",
    BROWSER: join(project.dir, "browser"),
    PATH: `${project.dir}:${process.env.PATH}`,
  };
  const told = (name: string) =>
    existsSync(join(project.dir, `${name}.txt`)) ? readFileSync(join(project.dir, `${name}.txt`), "utf8").trim() : "";
  return { building: project.start(["build", "wall.md", "--plan-only"], { env }), told };
}

test.skipIf(process.platform === "win32")(
  "with the channel on, a long build notifies, opens its question and waits",
  async () => {
    onTestFinished(() => void vi.useRealTimers());
    const { building, told } = await projectWithDesktop(() =>
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000, shouldAdvanceTime: true }),
    );
    const ticket = await vi.waitFor(() => told("browser") || expect.unreachable(), PATIENTLY);
    expect(told("notify-send") + told("osascript")).toContain("wall needs an answer");

    const page = new URL((await fetch(ticket, { redirect: "manual" })).headers.get("location") ?? "", ticket);
    const body = JSON.stringify({ runId: page.hash.split("/").at(-1), question: "Q1", text: "2" });
    await fetch(new URL("api/run_answer", page), { method: "POST", headers: { origin: page.origin }, body });
    const { code, stdout, stderr } = await building.finished;
    expect([code, stdout]).toEqual([0, expect.stringContaining("wall is planned")]);
    expect(stdout + stderr).not.toContain(page.pathname);
  },
);
