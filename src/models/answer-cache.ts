import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Journal } from "../domain/journal.ts";
import { isObject, parseJson } from "../domain/json.ts";
import { writeWhole } from "../store/files/disk.ts";
import { answerOf, answerSchema } from "./answer.ts";
import type { Reply, Source, TurnRequest } from "./types.ts";

/** The `agent` of a turn that was served from the cache. */
export const CACHE_AGENT = "cache";

export type CacheEntry = { read(): Reply | undefined; write(reply: Reply): void };

/**
 * Keeps a provider's answers to the judge's calibration turns across runs. They are still logged as turns, so a
 * recording holds them whatever the cache held. Returns no entry for any other turn.
 */
export function createAnswerCache(
  home: string,
  journal: Journal,
): (source: Source, request: TurnRequest) => CacheEntry | undefined {
  const dir = join(home, "calibration");
  const used = new Set<string>();
  // Otherwise one bad day would rule a model out for good.
  journal.subscribe((event) => {
    if (event.type !== "judge.calibrated" || event.passed) return;
    for (const file of used) rmSync(file, { force: true });
  });

  return ({ identity }, { task, instructions, messages, tools }) => {
    if (!identity || !task.startsWith("exemplar-")) return undefined;
    const digest = createHash("sha256").update(JSON.stringify([identity, instructions, messages, tools]));
    const file = join(dir, `${digest.digest("hex")}.json`);
    used.add(file);
    return {
      read: () => readEntry(file),
      write(reply) {
        mkdirSync(dir, { recursive: true });
        writeWhole(file, JSON.stringify({ format: 1, reply }));
      },
    };
  };
}

/** A missing or damaged entry is a miss. */
function readEntry(file: string): Reply | undefined {
  try {
    const entry = parseJson(readFileSync(file, "utf8"));
    if (!isObject(entry) || entry.format !== 1 || !isObject(entry.reply)) return undefined;
    return answerSchema.safeParse(answerOf(entry.reply)).success ? entry.reply : undefined;
  } catch {
    return undefined;
  }
}
