import type { Usage } from "../domain/turn.ts";

export type Spend = { tokens: number; costUsd: number };
export type Caps = { maxTokens: number; maxCostUsd: number };

/** The most that a call could cost with this many output tokens. */
export type WorstCase = (outputTokens: number) => Spend;

export type Admission =
  { kind: "go"; outputTokens: number } | { kind: "wait" } | { kind: "over"; cap: keyof Caps; needed: Spend };

/** With less room than this an answer would be cut off, and its price wasted. */
export const MIN_OUTPUT_TOKENS = 2_000;

const bytesOf = (text: string): number => new TextEncoder().encode(text).length;

/** By bytes, not characters: scripts other than Latin take more of both bytes and tokens. */
export const estimateTokens = (text: string): number => Math.ceil(bytesOf(text) / 4);

/** A high estimate, for the cap. Code is denser than prose, and providers add a preamble on using tools. */
export const mostTokens = (text: string): number => Math.ceil(bytesOf(text) / 2.5) + 600;

/** Anthropic's rule. Other providers count by tiles, and come to about as much or less. */
export const pictureTokens = (pictures: readonly { width: number; height: number }[]): number =>
  pictures.reduce((sum, { width, height }) => sum + Math.ceil((width * height) / 750), 0);

/** Some providers scale a small picture up, or charge the same for any size. */
export const mostPictureTokens = (pictures: readonly { width: number; height: number }[]): number =>
  2 * pictureTokens(pictures) + 1_500 * pictures.length;

export const spendOf = (usage: Usage): Spend => ({
  tokens: usage.inputTokens + usage.outputTokens,
  // A turn with no price is held by the token cap alone.
  costUsd: usage.costUsd ?? 0,
});

export const addSpend = (spends: readonly Spend[]): Spend =>
  spends.reduce((sum, spend) => ({ tokens: sum.tokens + spend.tokens, costUsd: sum.costUsd + spend.costUsd }), {
    tokens: 0,
    costUsd: 0,
  });

export function capPassed(caps: Caps, spends: readonly Spend[]): keyof Caps | undefined {
  const total = addSpend(spends);
  if (total.costUsd > caps.maxCostUsd) return "maxCostUsd";
  return total.tokens > caps.maxTokens ? "maxTokens" : undefined;
}

/**
 * Decides whether a call may start. Calls in flight usually cost far less than their worst case, so a call waits for
 * them before its output allowance is shrunk or it is refused.
 */
export function admit(call: {
  caps: Caps;
  spent: Spend;
  inFlight: readonly Spend[];
  worstCase: WorstCase;
  outputTokens: number;
}): Admission {
  const { caps, spent, inFlight, worstCase, outputTokens } = call;
  const passed = (tokens: number) => capPassed(caps, [spent, ...inFlight, worstCase(tokens)]);
  if (!passed(outputTokens)) return { kind: "go", outputTokens };
  if (inFlight.length > 0) return { kind: "wait" };

  let fits = Math.min(MIN_OUTPUT_TOKENS, outputTokens);
  const cap = passed(fits);
  if (cap) return { kind: "over", cap, needed: worstCase(fits) };
  for (let tooMany = outputTokens; tooMany - fits > 1; ) {
    const middle = Math.floor((fits + tooMany) / 2);
    if (passed(middle)) tooMany = middle;
    else fits = middle;
  }
  return { kind: "go", outputTokens: fits };
}
