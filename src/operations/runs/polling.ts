import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;

/** Resolves early, and without an error, when the signal aborts. */
export const pause = (signal: AbortSignal): Promise<void> => sleep(POLL_MS, undefined, { signal }).catch(() => {});

/** Asks until there is an answer, the time is up or the signal aborts. It always asks once. */
export async function poll<Answer>(
  ask: () => Answer | undefined,
  waitMs: number,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  const deadline = Date.now() + waitMs;
  for (;;) {
    const answer = ask();
    if (answer !== undefined || signal.aborted || Date.now() >= deadline) return answer;
    await pause(signal);
  }
}
