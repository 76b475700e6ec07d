import { TROUBLE } from "../probes/bookkeeping.ts";

/** What a page shows. `main` and `all` are lines of text, and `alerts` those that it announces. */
export type Showing = { main: string[]; all: string[]; alerts: string[]; controls: number; lang: string };

const WAITING = /^\W*(loading|please wait|fetching|one moment)\b/i;
const MORE_TROUBLE = /connect|offline|reach|problem|unable|can.?n?o?t|did ?n.t|sorry|trouble/i;
const RETRY = /again|retry|reconnect|reload|refresh/i;

/** A clock or a count that ticks is no change. */
const shape = (line: string): string => line.replace(/\d+/g, "0");
const beyond = (lines: readonly string[], others: readonly string[]): string[] =>
  lines.filter((line) => !others.some((other) => shape(other) === shape(line)));

/** What is wrong with how a page takes the failure of its requests, given how it looks when they work. */
export function failureFault(sound: Showing, failing: Showing): string | undefined {
  const fresh = beyond(failing.all, sound.all);
  const waiting = fresh.find((line) => WAITING.test(line));
  // Only English can be read for its meaning.
  const isEnglish = /^(en|$)/i.test(failing.lang);
  const isTold =
    beyond(failing.alerts, sound.alerts).length > 0 ||
    fresh.some((line) => !isEnglish || [TROUBLE, MORE_TROUBLE, RETRY].some((words) => words.test(line)));
  if (isTold) {
    const canGoOn = failing.controls > 0 || !isEnglish || fresh.some((line) => RETRY.test(line));
    return canGoOn ? undefined : "it says so, but leaves no link, button or word on how to go on";
  }
  if (waiting) return `it stays at "${waiting}"`;
  if (beyond(sound.main, failing.main).length === 0) return undefined;
  return fresh[0] ? `it shows "${fresh[0]}", as if nothing had gone wrong` : "its content is missing, with no message";
}
