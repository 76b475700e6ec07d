import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { errnoOf } from "../files/disk.ts";

/** A pid alone is not enough: the system gives it to another process later. `birth` tells the two apart. */
export type ProcessIdentity = { pid: number; birth: string };

const UNKNOWN = "unknown";
const ENDED = "ended";

let own: ProcessIdentity | undefined;

export function ownIdentity(): ProcessIdentity {
  own ??= { pid: process.pid, birth: birthOf(process.pid) };
  return own;
}

export function isAlive({ pid, birth }: ProcessIdentity): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errnoOf(error) !== "EPERM") return false;
  }
  const current = pid === process.pid ? ownIdentity().birth : birthOf(pid);
  if (current === ENDED) return false;
  return current === birth || current === UNKNOWN || birth === UNKNOWN;
}

function birthOf(pid: number): string {
  const { state, started } = process.platform === "linux" ? askProc(pid) : askSystem(pid);
  // A killed process keeps its pid until its parent collects it.
  if (state?.startsWith("Z")) return ENDED;
  return started ? hash("sha256", started).slice(0, 12) : UNKNOWN;
}

type ProcessFacts = { state?: string; started?: string };

function askProc(pid: number): ProcessFacts {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // The program's name, in brackets, may hold spaces. After it come the state and, 19 on, ticks since boot.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { state: fields[0], started: `${readFileSync("/proc/sys/kernel/random/boot_id", "utf8")}${fields[19]}` };
  } catch {
    return {};
  }
}

function askSystem(pid: number): ProcessFacts {
  const ask = (program: string, args: string[]): string => {
    const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
    return spawnSync(program, args, { encoding: "utf8", windowsHide: true, env }).stdout?.trim() ?? "";
  };
  if (process.platform === "win32") {
    return {
      started: ask("powershell", ["-NoProfile", "-Command", `(Get-Process -Id ${pid}).StartTime.ToFileTime()`]),
    };
  }
  const [state, ...started] = ask("ps", ["-o", "stat=", "-o", "lstart=", "-p", String(pid)]).split(/\s+/);
  return { state, started: started.join(" ") };
}
