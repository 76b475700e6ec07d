import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { FactoryError } from "../../domain/errors.ts";
import type { Reaper } from "./reaper.ts";
import { bootFailed } from "./source.ts";

/** Long enough for a heavily loaded machine. Only code that never yields should miss it. */
export const DEADLINE_MS = 30_000;
/** V8's own limit does not count buffers. This leaves room for the stores, which share the process. */
const RESIDENT_LIMIT_KB = 1_000_000;
const STDERR_KEPT = 4000;

export type Launch = { config: Buffer; token: string; dir: string; port: number; outsidePort: number; reaper: Reaper };

/** One workerd process. It serves one world, so ending it harms no other. */
export type Workerd = {
  port: number;
  control<Result = unknown>(operation: string, input?: object, deadlineMs?: number, bytes?: Blob): Promise<Result>;
  /** Why it ended, where nobody asked it to. */
  crash(): string | undefined;
  stop(): Promise<void>;
};

export const deadlineMissed = (): FactoryError =>
  new FactoryError("failed", {
    code: "deadline_missed",
    message: `The Worker was still running after ${DEADLINE_MS / 1000} seconds.`,
    hint: "Look for a loop that never ends, or for work that keeps scheduling itself.",
  });

async function listeningPorts(control: Readable): Promise<Record<string, number>> {
  const ports: Record<string, number> = {};
  for await (const line of createInterface({ input: control })) {
    const { socket, port } = JSON.parse(line) as { socket: string; port: number };
    ports[socket] = port;
    if (ports.ingress && ports.control) break;
  }
  return ports;
}

/** Zero where the system has no /proc. V8's limit and the deadlines still hold there. */
function residentKb(pid: number | undefined): number {
  try {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

export async function startWorkerd({ config, token, dir, port, outsidePort, reaper }: Launch): Promise<Workerd> {
  const binary = (createRequire(import.meta.url)("workerd") as { default: string }).default;
  const outside = ["outside", "assets"].map((name) => `--external-addr=${name}=127.0.0.1:${outsidePort}`);
  const places = [`--directory-path=disk=${dir}`, `--socket-addr=ingress=127.0.0.1:${port}`, ...outside];
  const child = spawn(binary, ["serve", "--binary", "--experimental", "--control-fd=3", ...places, "-"], {
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    env: { TZ: "UTC", SystemRoot: process.env.SystemRoot },
    // A Ctrl-C must stop the run, and not look like a crash of the app.
    detached: true,
    windowsHide: true,
  });
  reaper.watch(child);
  let stderr = "";
  let stopping = false;
  let crash: string | undefined;
  child.stderr?.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-STDERR_KEPT);
  });
  child.on("error", (error) => {
    stderr += error.message;
  });
  child.stdin?.on("error", () => {}).end(config);
  const watchdog = setInterval(() => residentKb(child.pid) > RESIDENT_LIMIT_KB && child.kill("SIGKILL"), 250).unref();
  const ended = new Promise<void>((resolve) =>
    child.once("close", () => {
      clearInterval(watchdog);
      if (!stopping) crash = "The Worker ran out of memory or crashed its runtime. Production allows 128 MB.";
      resolve();
    }),
  );
  const stop = (): Promise<void> => {
    stopping = true;
    child.kill("SIGKILL");
    child.stdio[3]?.destroy();
    return ended;
  };

  const { ingress, control } = await listeningPorts(child.stdio[3] as Readable);
  if (!ingress || !control) {
    await stop();
    throw bootFailed(stderr.trim());
  }
  (child.stdio[3] as Readable).resume();
  return {
    port: ingress,
    crash: () => crash,
    stop,
    async control<Result>(operation: string, input = {}, deadlineMs = DEADLINE_MS, bytes?: Blob) {
      const signal = AbortSignal.timeout(deadlineMs);
      const request = {
        method: "POST",
        headers: { "x-sandbox-token": token },
        body: bytes ?? JSON.stringify(input),
        signal,
      };
      const query = bytes ? `?input=${encodeURIComponent(JSON.stringify(input))}` : "";
      const answer = await fetch(`http://127.0.0.1:${control}/${operation}${query}`, request).then(
        async (response) => ({ ok: response.ok, text: await response.text() }),
        () => undefined,
      );
      if (answer?.ok) return JSON.parse(answer.text) as Result;
      if (!answer && signal.aborted) {
        await stop();
        throw deadlineMissed();
      }
      throw new FactoryError("failed", {
        code: "worker_stopped",
        message: answer?.text ?? crash ?? "The Worker's runtime has stopped.",
        hint: "Look for code that holds more and more memory, or that never returns.",
      });
    },
  };
}
