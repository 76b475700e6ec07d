import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { beginLog, logAttempt, logDesign, loggedPlan, logRelease, logTurn } from "../support/logged-run.ts";

function projectWithRun() {
  const project = openProject();
  const journal = beginLog(project.settings);
  onTestFinished(() => journal.close());
  return { ...project, journal };
}

test.each([
  [["biuld"], "usage"],
  [["build"], "usage"],
  [["turn"], "usage"],
  [["build", "a.md", "--max-cost", "lots"], "usage"],
  [["build", "a.md", "--deploy", "moon"], "usage"],
  [["status", "--wat"], "usage"],
  [["status"], "no_runs"],
  [["report", "nope"], "run_not_found"],
  [["verify", "nope"], "app_not_found"],
  [["preview", "nope"], "app_not_found"],
  [["demo", "nope"], "demo_not_found"],
])("%j exits 2 with the error %s", async (argv, code) => {
  const project = openProject();
  const error = { code, message: expect.any(String), hint: expect.any(String) };
  expect(await project.json(...argv)).toEqual({ code: 2, value: { error } });
  expect(await project.run(...argv)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("✗") });
});

test("the help and the version exit 0", async () => {
  const { run } = openProject();
  expect(await run("--version")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
  expect(await run("turn", "next", "--help")).toMatchObject({ code: 0, stdout: expect.stringContaining("--since") });
});

test("reading a stuck run exits 0, and nothing in it can steer the terminal", async () => {
  const { journal, run, json } = projectWithRun();
  const message = "Bad\u001b[2J\u009b0m news";
  logDesign(journal, { ...loggedPlan, summary: message });
  journal.append({ type: "run.stopped", status: "stuck", cause: { code: "any", message, hint: message } });
  for (const command of ["status", "report", "log"]) {
    const { code, stdout } = await run(command);
    expect([code, stdout.includes("Bad news"), /[^\P{Cc}\n]/u.test(stdout)]).toEqual([0, true, false]);
  }
  expect((await json("status")).value.cause.message).toBe(message);
});

test("a finished run is only reported by resume and cancel", async () => {
  const { journal, json, run } = projectWithRun();
  logDesign(journal);
  logRelease(journal);
  journal.append({ type: "run.stopped", status: "ready" });
  journal.close();
  const ready = { status: "ready", requirements: { total: 4, proven: 4 }, lastSeq: journal.events.length };
  expect(await json("resume")).toMatchObject({ code: 0, value: ready });
  expect(await json("cancel")).toMatchObject({ code: 0, value: ready });
  expect((await json("runs")).value).toMatchObject([ready]);
  expect((await run("report")).stdout).toMatch(/R2 +proven +Messages are listed newest first.\n +S2: Anyone can read/);
});

test("a run with no driver can be cancelled", async () => {
  const { journal, json } = projectWithRun();
  journal.close();
  expect(await json("cancel")).toMatchObject({ code: 0, value: { status: "cancelled" } });
});

test("log --follow prints each event as it comes, and ends with the run", async () => {
  const { journal, start } = projectWithRun();
  logAttempt(journal, "store");
  const following = start(["log", "--follow", "--type", "attempt", "--json"]);
  await vi.waitFor(() => expect(following.stdout()).toContain("store"), PATIENTLY);
  logAttempt(journal, "page");
  journal.append({ type: "run.stopped", status: "ready" });
  const lines = (await following.finished).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).task)).toEqual(["store", "page"]);
});

test("log --verify exits 1 once the log is edited, and runs still lists the others", async () => {
  const { journal, settings, run } = projectWithRun();
  logAttempt(journal, "store");
  journal.close();
  expect((await run("log", "--verify")).code).toBe(0);
  const file = join(journal.dir, "events.jsonl");
  writeFileSync(file, readFileSync(file, "utf8").replace('"vision.read"', '"vision.read'));
  expect(await run("log", "--verify")).toMatchObject({ code: 1, stdout: expect.stringContaining("damaged") });
  const other = beginLog(settings);
  other.close();
  expect(await run("runs")).toEqual({
    code: 0,
    stdout: expect.stringContaining(other.id),
    stderr: expect.stringContaining(journal.id),
  });
});

test("turn next tells a model all it needs, or what the run waits for", async () => {
  const { journal, run, start } = projectWithRun();
  const key = logTurn(journal, "engineer", "store");
  const { stdout } = await run("turn", "next");
  for (const needed of [
    "Build it well.",
    "Pin a message.",
    '{"type":"object"}',
    `turn answer ${journal.id} ${key} --agent YOUR-NAME --file`,
  ]) {
    expect(stdout).toContain(needed);
  }
  expect((await run("turn", "next", "--role", "builder", "--agent", "ada", "--wait", "600")).stdout).toContain(
    `turn next ${journal.id} --role builder --agent ada --wait 600`,
  );
  expect((await run("turn", "next", "--wait", "601")).code).toBe(2);
  expect((await run("turn", "next", "--role", "judge", "--wait", "0")).stdout).toMatch(/still going.*engineer\/store/);
  const send = (stdin: string) => start(["turn", "answer", journal.id, key, "--file", "-"], { stdin }).finished;
  expect(await send("{oops")).toMatchObject({ code: 2, stderr: expect.stringContaining("still open") });
  expect((await send('\ufeff{"text": "Done."}')).code).toBe(0);
  journal.close();
  expect((await run("turn", "next", "--wait", "600")).stdout).toContain("has stopped, and its status is interrupted");
});

test("doctor warns of a missing model, and fails on a home that is a file", async () => {
  const { dir, json } = openProject();
  writeFileSync(join(dir, ".workerwright"), "");
  const { code, value } = await json("doctor");
  const statuses = Object.fromEntries(value.checks.map((check: Record<string, string>) => [check.name, check.status]));
  expect(code).toBe(4);
  expect(statuses).toMatchObject({ node: "ok", git: "ok", workerd: "ok", model: "warn", home: "fail", output: "ok" });
});

test("a closed pipe is no crash", async () => {
  const { journal, dir, env } = projectWithRun();
  for (let attempt = 1; attempt <= 20; attempt++) logAttempt(journal, "store", attempt);
  const child = spawn(process.execPath, [packagePath("bin/workerwright.js"), "log", "--follow"], { cwd: dir, env });
  child.stdout.destroy();
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
});

test.each(["--help", "status", "log"])("%s loads nothing heavy", async (command) => {
  const { dir, env } = projectWithRun();
  const script = `
    import { registerHooks } from "node:module";
    registerHooks({ resolve: (name, context, next) => (console.error(name), next(name, context)) });
    const { main } = await import(${JSON.stringify(new URL("../../src/surfaces/cli/main.ts", import.meta.url))});
    process.exitCode = await main([${JSON.stringify(command)}]);`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd: dir, env });
  const [imports, , [code]] = await Promise.all([text(child.stderr), text(child.stdout), once(child, "exit")]);
  expect(code).toBe(0);
  expect(imports).toMatch(/^commander$/m);
  expect(imports).not.toMatch(/^(@mastra|miniflare|wrangler|playwright|pino|openai)/m);
});
