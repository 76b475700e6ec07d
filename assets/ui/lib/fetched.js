import { fault } from "../views/parts.js";
import { call, redraw } from "./api.js";
import { h } from "./h.js";

const answers = new Map();

// The old answer stays on the page until the new one has come.
addEventListener("reload", () => {
  for (const answer of answers.values()) answer.isStale = true;
});

export const forgetFetched = () => answers.clear();

/**
 * For what is too slow for a page to wait for: gives `{ value }`, `{ error }` or neither, and has the page drawn again
 * once it knows. It asks anew when a form has been sent, or when `version` differs.
 */
export function fetched(name, input, version) {
  const key = JSON.stringify([name, input]);
  const known = answers.get(key);
  if (known && !known.isStale && known.version === version) return known;
  const answer = { value: known?.value, version };
  answers.set(key, answer);
  call(name, input)
    .then(
      (value) => Object.assign(answer, { value }),
      (error) => Object.assign(answer, { value: undefined, error }),
    )
    .then(redraw);
  return answer;
}

export function whenFetched({ value, error }, view) {
  if (error) return h("div.callout.bad", fault(error));
  return value ? view(value) : h("p.quiet", "Loading…");
}
