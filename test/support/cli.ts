import { EventEmitter } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { main } from "../../src/surfaces/cli/main.ts";

/** The environment without the settings of whoever runs the tests, or npm's marks. */
const bareEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(WORKERWRIGHT_|npm_|FORCE_COLOR|TERM$)/.test(name)),
);

function capture(isTTY: boolean) {
  let text = "";
  const stream = new Writable({
    write(chunk, _encoding, done) {
      text += chunk;
      done();
    },
  });
  return { stream: Object.assign(stream, { isTTY, columns: 80 }), text: () => text };
}

export type CliOptions = { env?: NodeJS.ProcessEnv; stdin?: string; terminal?: boolean };

/** An empty folder, removed when the test ends, in which commands run inside this process. */
export function openProject(extraEnv: NodeJS.ProcessEnv = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "workerwright-cli-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  const env = { ...bareEnv, ...extraEnv };

  function start(argv: string[], { terminal = false, ...options }: CliOptions = {}) {
    const [out, err] = [capture(terminal), capture(terminal)];
    const stdin = Object.assign(new PassThrough(), { isTTY: terminal });
    if (options.stdin !== undefined) stdin.end(options.stdin);
    const signals = new EventEmitter();
    const finished = main(argv, {
      cwd: () => dir,
      env: { ...env, ...options.env },
      stdin,
      stdout: out.stream,
      stderr: err.stream,
      on: (name, listener) => signals.on(name, listener),
      off: (name, listener) => signals.off(name, listener),
      exit: () => {},
    }).then((code) => ({ code, stdout: out.text(), stderr: err.text() }));
    return { finished, stdin, stdout: out.text, stderr: err.text, pressCtrlC: () => signals.emit("SIGINT") };
  }

  return {
    dir,
    env,
    settings: loadSettings({}, dir, env),
    start,
    run: (...argv: string[]) => start(argv).finished,
    async json(...argv: string[]) {
      const { code, stdout } = await start([...argv, "--json"]).finished;
      return { code, value: JSON.parse(stdout) };
    },
  };
}

/** For `vi.waitFor`: long enough for a loaded machine, since it only catches a hang. */
export const PATIENTLY = { timeout: 300_000, interval: 50 };
