import { createHash, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FactoryError } from "../domain/errors.ts";
import { parseJson } from "../domain/json.ts";
import type { Answer } from "../domain/turn.ts";
import { errnoOf, readIfPresent, writingTo } from "../store/files/disk.ts";
import { answerSchema } from "./answer.ts";
import type { Source } from "./types.ts";
import { watchFor } from "./wait.ts";

// The driver is the log's only writer, so another process leaves its answer in the run's folder.
const letterSchema = z.object({ format: z.literal(1), answer: answerSchema, agent: z.string().optional() });

const inboxOf = (runDir: string): string => join(runDir, "relay");
const fileOf = (runDir: string, key: string): string =>
  join(inboxOf(runDir), `${createHash("sha256").update(key).digest("hex").slice(0, 32)}.json`);

export const hasAnswerWaiting = (runDir: string, key: string): boolean => existsSync(fileOf(runDir, key));

/** Undefined when the turn has no answer, or one that cannot be read. */
export const readLetter = (runDir: string, key: string): z.output<typeof letterSchema> | undefined =>
  letterSchema.safeParse(parseJson(readIfPresent(fileOf(runDir, key))?.toString() ?? "")).data;

/** Returns false when the turn already has an answer. Of two that race, exactly one is kept. */
export function leaveAnswer(runDir: string, key: string, answer: Answer, agent?: string): boolean {
  mkdirSync(inboxOf(runDir), { recursive: true });
  const draft = join(inboxOf(runDir), `${randomUUID()}.tmp`);
  try {
    writingTo(draft, () => writeFileSync(draft, JSON.stringify({ format: 1, key, answer, agent }), { flush: true }));
    // Unlike a rename, a link never replaces a file.
    linkSync(draft, fileOf(runDir, key));
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

export function relaySource(runDir: string, signal: AbortSignal): Source {
  mkdirSync(inboxOf(runDir), { recursive: true });
  return {
    maxOutputTokens: 8_000,
    unmetered: true,
    async ask({ key }) {
      await watchFor(inboxOf(runDir), () => hasAnswerWaiting(runDir, key) || undefined, { signal });
      const letter = readLetter(runDir, key);
      if (letter) return { reply: letter.answer, agent: letter.agent };
      throw new FactoryError("unavailable", {
        code: "relay_answer_damaged",
        message: `The answer left for turn ${key} cannot be read.`,
        hint: `Delete ${fileOf(runDir, key)}, resume the run, and answer the turn again.`,
      });
    },
  };
}
