import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { readRun } from "../../src/store/runs/runs.ts";
import { openShipyard, type Shipyard, WALL_KEY } from "../support/cloudflare-stand-in/shipyard.ts";
import { CLI, filesHolding, pin, startCli } from "./support.ts";

let yard: Shipyard;
beforeAll(async () => {
  yard = await openShipyard();
});
afterAll(() => yard.close());

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs a command in a real pseudo-terminal, typing each answer once its prompt is on the screen. */
async function atTerminal(args: string[], answers: [prompt: string, keys: string][]) {
  const command = [process.execPath, CLI, ...args].map(quoted).join(" ");
  const env = { ...yard.env, NO_COLOR: "1", FORCE_COLOR: "0", TERM: "xterm", SHELL: "/bin/sh" };
  // The BSD `script` refuses the socket that Node gives it as input, so `cat` stands between.
  const child =
    process.platform === "linux"
      ? spawn("script", ["-qec", command, "/dev/null"], { cwd: yard.dir, env })
      : spawn("bash", ["-c", `exec script -q /dev/null ${command} < <(cat)`], { cwd: yard.dir, env });
  let screen = "";
  child.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  const [exited, drained] = [once(child, "exit"), once(child.stdout, "end")];
  let read = 0;
  for (const [prompt, keys] of answers) {
    await vi.waitFor(() => expect(screen.slice(read)).toContain(prompt), { timeout: 120_000 });
    read = screen.length;
    child.stdin.write(keys);
  }
  const [exitCode] = await exited;
  child.stdin.end();
  await drained;
  return { exitCode, screen };
}

test("a production deploy exits 3, and no pipe, flag or variable approves it", async () => {
  const asked = await startCli(yard, ["deploy", "wall", "--env", "production", "--no-browser", "--json"]).ended;
  expect([asked.exitCode, JSON.parse(asked.stdout).status]).toEqual([3, "needs_approval"]);

  const env = { CI: "true", WORKERWRIGHT_HUMAN: "on", WORKERWRIGHT_APPROVE: "wall" };
  const piped = await startCli(yard, ["approve", "--json"], { input: `wall\n${WALL_KEY}\n`, env }).ended;
  expect([piped.exitCode, JSON.parse(piped.stdout).error.code]).toEqual([2, "terminal_required"]);
  expect((await startCli(yard, ["approve", "--yes"]).ended).exitCode).toBe(2);
  expect(readRun(yard.settings).run.status).toBe("needs_approval");
  expect(yard.cloudflare.writes).toEqual([]);
});

describe.skipIf(process.platform === "win32")("at a terminal", () => {
  test.each<{ name: string; answers: [string, string][]; exitCode: number }>([
    { name: "yes instead of the name", answers: [["Type wall", "yes\r"]], exitCode: 2 },
    { name: "an empty line", answers: [["Type wall", "\r"]], exitCode: 3 },
    {
      name: "Ctrl-C at the secret",
      answers: [
        ["Type wall", "wall\r"],
        ["Value (hidden)", "\u0003"],
      ],
      exitCode: 3,
    },
  ])("$name leaves the request open", async ({ answers, exitCode }) => {
    expect(await atTerminal(["approve"], answers)).toMatchObject({ exitCode });
    expect(readRun(yard.settings).run.status).toBe("needs_approval");
    expect(yard.cloudflare.writes).toEqual([]);
  });

  test("the app's name approves, and the secret is typed unseen", async () => {
    const { exitCode, screen } = await atTerminal(
      ["approve"],
      [
        ["Type wall", "?\r"],
        ["Type wall", "wall\r"],
        ["Value (hidden)", `${WALL_KEY}\r`],
      ],
    );
    expect(exitCode, screen).toBe(0);
    const evidence = [
      "Stand-in account",
      "wall-db",
      "0001_store.sql",
      "WALL_KEY",
      "3 of 4 requirements proven",
      "unproven",
    ];
    for (const shown of [...evidence, "Messages are kept for ever.", "+CREATE TABLE messages", "wall is deployed"]) {
      expect(screen).toContain(shown);
    }
    expect(screen).not.toContain(WALL_KEY);
    const approved = readRun(yard.settings).events.find(({ type }) => type === "deploy.approved");
    expect(approved).toMatchObject({ by: expect.stringMatching(/.@.+ at a terminal$/) });
    expect((await pin(yard, "wall", "hello")).status).toBe(201);
  });

  test("secret set takes a value from the hidden prompt or from standard input", async () => {
    const args = ["secret", "set", "wall", "WALL_KEY", "--env", "production"];
    const typed = await atTerminal(args, [["(hidden)", "typed-key-81b2\r"]]);
    expect(typed).toEqual({ exitCode: 0, screen: expect.not.stringContaining("typed-key") });
    expect((await pin(yard, "wall", "one", "typed-key-81b2")).status).toBe(201);

    expect((await startCli(yard, args, { input: "piped-key-93c4\n" }).ended).exitCode).toBe(0);
    expect((await pin(yard, "wall", "two", "typed-key-81b2")).status).toBe(401);
    expect((await pin(yard, "wall", "two", "piped-key-93c4")).status).toBe(201);
    expect(filesHolding(yard.dir, "-key-93c4")).toEqual([]);
    const { plan } = await yard.call("deploy_request", { app: "wall", env: "production", dryRun: true });
    expect(plan?.warnings).toEqual([]);
  });

  test("a first deploy to staging asks for its own secrets, and for no approval", async () => {
    const { exitCode, screen } = await atTerminal(
      ["deploy", "wall", "--env", "staging"],
      [["Value (hidden)", "staging-key-55d0\r"]],
    );
    expect(exitCode, screen).toBe(0);
    expect((await pin(yard, "wall-staging", "one", "staging-key-55d0")).status).toBe(201);
    expect(await yard.cloudflare.query("staging-wall-db", "SELECT text FROM messages")).toEqual([{ text: "one" }]);
  });
});
