import { hash } from "node:crypto";
import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Settings } from "../../domain/settings.ts";
import { namesIn, readIfPresent, writeWhole, writingTo } from "../files/disk.ts";

/** What an app's checks have shown, by the digest of all that each rested on. Losing it costs only time. */
export type ProofMemory = {
  recall<Entry>(digest: string): Entry | undefined;
  keep(digest: string, entry: unknown): void;
  /** The seed of the app's last whole proof. */
  seed(): string | undefined;
  /** Notes a whole proof's seed, and forgets what is old. */
  settle(seed: string): void;
};

const FORMAT = 1;
const SEED = "seed";
/** A scenario with no clock of its own runs on the day's date. */
const KEPT_MS = 14 * 86_400_000;
const MOST_ENTRIES = 1_500;

export function openProofMemory({ home }: Pick<Settings, "home">, appDir: string): ProofMemory {
  const root = join(home, "proofs");
  const dir = join(root, hash("sha256", appDir).slice(0, 16));
  const ageOf = (name: string): number =>
    Date.now() - (statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);

  function recall<Entry>(name: string): Entry | undefined {
    const bytes = ageOf(name) < KEPT_MS ? readIfPresent(join(dir, name)) : undefined;
    try {
      const stored = bytes && deserialize(gunzipSync(bytes));
      return stored?.format === FORMAT ? stored.entry : undefined;
    } catch {
      // The checksum shows it damaged, so the check is run.
      return undefined;
    }
  }

  function keep(name: string, entry: unknown): void {
    if (writingTo(dir, () => mkdirSync(dir, { recursive: true }))) writeWhole(join(root, ".gitignore"), "*\n");
    writeWhole(join(dir, name), gzipSync(serialize({ format: FORMAT, entry }), { level: 1 }));
  }

  return {
    recall,
    keep,
    seed: () => recall<string>(SEED),
    settle(seed) {
      keep(SEED, seed);
      const newestFirst = namesIn(dir)
        .map((name) => ({ name, age: ageOf(name) }))
        .sort((a, b) => a.age - b.age);
      for (const [index, { name, age }] of newestFirst.entries()) {
        if (index >= MOST_ENTRIES || age >= KEPT_MS) rmSync(join(dir, name), { force: true });
      }
    },
  };
}
