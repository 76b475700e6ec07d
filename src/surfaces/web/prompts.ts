import { randomUUID } from "node:crypto";
import { FactoryError } from "../../domain/errors.ts";
import { type Prompt, type PromptValue, valueSchema } from "../human/prompt.ts";

/** The human channel's prompts that wait on a page. */
export type PendingPrompts = {
  /** `answer` is undefined when the person declines or the signal aborts. */
  post(prompt: Prompt, signal: AbortSignal): { id: string; answer: Promise<PromptValue | undefined> };
  read(id: string): Prompt | null;
  /** An undefined value declines. */
  reply(id: string, value: unknown): void;
};

export function pendingPrompts(): PendingPrompts {
  const waiting = new Map<string, { prompt: Prompt; settle(value?: PromptValue): void }>();
  return {
    post(prompt, signal) {
      const id = randomUUID();
      const { promise, resolve } = Promise.withResolvers<PromptValue | undefined>();
      const settle = (value?: PromptValue): void => {
        waiting.delete(id);
        resolve(value);
      };
      waiting.set(id, { prompt, settle });
      if (signal.aborted) settle();
      signal.addEventListener("abort", () => settle(), { once: true });
      return { id, answer: promise };
    },
    read: (id) => waiting.get(id)?.prompt ?? null,
    reply(id, value) {
      const open = waiting.get(id);
      if (!open) {
        throw new FactoryError("input", {
          code: "prompt_closed",
          message: "Nobody is waiting for this answer any more.",
          hint: "You can close this page.",
        });
      }
      const parsed = valueSchema(open.prompt).optional().safeParse(value);
      if (!parsed.success) {
        throw new FactoryError("input", {
          code: "invalid_input",
          message: parsed.error.issues
            .map(({ path, message }) => `${path.join(".") || "answer"}: ${message}`)
            .join("; "),
          hint: "Correct it and send it again.",
        });
      }
      open.settle(parsed.data as PromptValue | undefined);
    },
  };
}
