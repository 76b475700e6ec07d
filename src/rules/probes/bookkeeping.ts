// Tells an app's records from what it keeps about requests. Only names can: the two are stored alike.
import type { Change } from "./changes.ts";

const COUNTERS =
  /\b(attempt|audit|log|rate|ratelimit|rl|limit|limiter|throttle|lockout|lock|failure|fail|trie|nonce|cache|metric|stat|analytic|activit(y|ie)|idempotency|hit)s?\b/;
const PASSES = /\b(session|sess|token|otp|challenge|login|signin|reset|verification|magic)s?\b/;
const TOUCHES =
  /\b(updated|modified|last|seen|accessed|lease|locked|lockout|attempts?|tries|retries|failed|failures?|guesses|version|revision|round|duration|latency|elapsed|ms)\b/;

export const wordsOf = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z0-9]+/gi, " ")
    .toLowerCase();

/** The columns of a change that say more than that it was tried, or when. */
export const tellingColumns = ({ columns }: Change): string[] => columns.filter((name) => !TOUCHES.test(wordsOf(name)));

/** A pass is a session or a one-time token: one too many harms nobody, but one that is missing does. */
export type Standing = "record" | "pass" | "bookkeeping";

/** What the route's own path names is a record whatever it is called, as are the `attempts` of a quiz. */
export function standingOf(change: Change, path: string): Standing {
  if (change.action === "changed" && tellingColumns(change).length === 0) return "bookkeeping";
  const words = wordsOf(change.place);
  const [counter, pass] = [COUNTERS.exec(words), PASSES.exec(words)];
  const isNamed = (word: string): boolean => word.endsWith("s") && wordsOf(path).split(" ").includes(word);
  if (counter) return isNamed(counter[0]) ? "record" : "bookkeeping";
  if (!pass || isNamed(pass[0])) return "record";
  return "pass";
}

export const TROUBLE =
  /error|fail|reject|declin|denied|refus|spam|unavailable|try again|could ?n.t|not sent|went wrong/i;

/** The words of the column that is likely to hold a body's field, such as `post.coverText`. */
export const columnWordsOf = (field: string): string => wordsOf(field.split(".").at(-1) ?? "");
