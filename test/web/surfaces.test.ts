import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findBrowser, findOnPath } from "../../src/proof/browser/locate.ts";
import { openHumanChannel } from "../../src/surfaces/human/channel.ts";
import { reachOf } from "../../src/surfaces/human/surfaces.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";

const notice = { title: "Carry on?" };

test.each([
  [{}, true, ["terminal", "window", "tab"]],
  [{}, false, []],
  [{ WORKERWRIGHT_HUMAN: "off" }, true, []],
  [{ WORKERWRIGHT_HUMAN: "on" }, false, ["window", "tab"]],
  [{ WORKERWRIGHT_HUMAN: "on", BROWSER: "firefox" }, false, ["tab"]],
  [{ WORKERWRIGHT_HUMAN: "on", WORKERWRIGHT_HUMAN_SURFACE: "terminal" }, false, ["window", "tab"]],
  [{ WORKERWRIGHT_HUMAN_SURFACE: "window" }, true, ["window", "terminal", "tab"]],
  [{ WORKERWRIGHT_HUMAN: "strict" }, true, ["terminal"]],
  [{ WORKERWRIGHT_HUMAN: "strict" }, false, ["window"]],
  [{ WORKERWRIGHT_HUMAN: "strict", WORKERWRIGHT_HUMAN_SURFACE: "tab" }, true, ["tab"]],
])("with %j and a terminal: %s, the surfaces are %j", (env, hasTerminal, surfaces) => {
  expect(reachOf({ ...openProject().settings, env }, hasTerminal).surfaces).toEqual(surfaces);
});

/** A desktop with no notifier, whose window does not start, and whose browser only notes that it was asked. */
function brokenDesktop(env: NodeJS.ProcessEnv) {
  const { dir, settings } = openProject();
  for (const [name, code] of Object.entries({ chromium: 1, "xdg-open": 0 })) {
    writeFileSync(join(dir, name), `#!/bin/sh\necho "$@" > "$0.txt"\nexit ${code}\n`, { mode: 0o755 });
  }
  const human = openHumanChannel({ settings: { ...settings, env: { DISPLAY: ":0", PATH: dir, ...env } } });
  onTestFinished(human.close);
  const tried = () => ["chromium", "xdg-open"].filter((name) => existsSync(join(dir, `${name}.txt`)));
  return { human, tried };
}

const onLinux = test.runIf(process.platform === "linux");

onLinux("a window that does not open gives way to a tab", async () => {
  const { human, tried } = brokenDesktop({ WORKERWRIGHT_HUMAN: "on" });
  expect(await human.notify(notice)).toEqual({ via: "browser" });
  expect(tried()).toEqual(["chromium", "xdg-open"]);
});

onLinux.each([
  ["", ["chromium"]],
  ["terminal", []],
])(
  "when strict, a surface (%j) or a notice that cannot be shown is an error, and no other is tried",
  async (surface, programs) => {
    const { human, tried } = brokenDesktop({ WORKERWRIGHT_HUMAN: "strict", WORKERWRIGHT_HUMAN_SURFACE: surface });
    await expect(human.confirm(notice)).rejects.toMatchObject({ code: "human_unreachable" });
    await expect(human.notify(notice)).rejects.toMatchObject({ code: "human_unreachable" });
    expect(tried()).toEqual(programs);
  },
);

const browser = findBrowser(process.env, { withWindow: true });
const hasScreen = browser && ["Xvfb", "xwininfo"].every((program) => findOnPath(program, process.env));

test.runIf(hasScreen)("under Xvfb, a prompt opens in a real window that bears its title", async () => {
  const { dir, settings } = openProject();
  const screen = spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x900x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void screen.kill());
  const DISPLAY = `:${String(await once(screen.stdout, "data")).trim()}`;
  // The real browser, by way of a script that notes its process, so that the test can end it.
  const program = join(dir, "browser");
  writeFileSync(
    program,
    `#!/bin/sh\necho $$ > "$0.pid"\nexec "${browser}" --host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" "$@"\n`,
    { mode: 0o755 },
  );
  onTestFinished(() => void process.kill(-Number(readFileSync(`${program}.pid`, "utf8")), "SIGKILL"));

  const env = {
    ...settings.env,
    DISPLAY,
    BROWSER: undefined,
    WORKERWRIGHT_BROWSER: program,
    WORKERWRIGHT_HUMAN: "strict",
  };
  const human = openHumanChannel({ settings: { ...settings, env } });
  const asking = human.confirm(notice);
  const windows = () => execFileSync("xwininfo", ["-display", DISPLAY, "-root", "-tree"], { encoding: "utf8" });
  // A tab's window would have the browser's name after the title.
  await vi.waitFor(() => expect(windows()).toMatch(/"Carry on\? \S+ Workerwright":/), { ...PATIENTLY, interval: 500 });
  await human.close();
  expect(await asking).toEqual({ action: "cancel" });
});
