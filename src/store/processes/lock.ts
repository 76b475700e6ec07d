import { randomBytes, randomInt } from "node:crypto";
import { mkdirSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, namesIn } from "../files/disk.ts";
import { isAlive, ownIdentity, type ProcessIdentity } from "./identity.ts";

// A lock is a folder of claims: empty files, each named after the process that made it. Whoever makes a claim and
// then finds no other live one holds the lock. No name is used twice, so clearing away a dead process's claim can
// never remove a live one, however many processes race to do it.

export type LockResult = { release(): void } | { heldBy: number };

type Claim = ProcessIdentity & { name: string };

function claimsIn(dir: string): Claim[] {
  return namesIn(dir).flatMap((name) => {
    const [, pid, birth] = /^([1-9]\d*)-(\w+)-[0-9a-f]+$/.exec(name) ?? [];
    return birth ? [{ name, pid: Number(pid), birth }] : [];
  });
}

export const lockHolder = (dir: string): number | undefined => claimsIn(dir).find(isAlive)?.pid;

export function takeLock(dir: string): LockResult {
  for (;;) {
    const heldBy = lockHolder(dir);
    if (heldBy !== undefined) return { heldBy };

    const own = makeClaim(dir);
    const others = claimsIn(dir).filter(({ name }) => name !== own);
    if (!others.some(isAlive)) {
      for (const { name } of others) rmSync(join(dir, name), { force: true });
      return { release: () => withdraw(dir, own) };
    }
    // Two claimed at once. Both step back for a random moment, so that one of them comes first.
    withdraw(dir, own);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, randomInt(1, 30));
  }
}

function makeClaim(dir: string): string {
  const { pid, birth } = ownIdentity();
  const name = `${pid}-${birth}-${randomBytes(4).toString("hex")}`;
  for (let triesLeft = 20; ; triesLeft--) {
    try {
      mkdirSync(dir, { recursive: true });
      writeFileSync(join(dir, name), "");
      return name;
    } catch (error) {
      // Another process may withdraw, and remove the folder, between those two steps.
      if (errnoOf(error) !== "ENOENT" || triesLeft === 0) throw error;
    }
  }
}

function withdraw(dir: string, name: string): void {
  rmSync(join(dir, name), { force: true });
  try {
    rmdirSync(dir);
  } catch {
    // It holds another claim, or is gone already.
  }
}
