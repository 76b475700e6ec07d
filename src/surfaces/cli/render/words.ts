import type { Fault } from "../../../domain/errors.ts";
import type { RunView } from "../../../operations/views/run-view.ts";
import { hang, type Look, type Tone } from "./look.ts";

const MARKS: Record<Tone, string> = { good: "✓", bad: "✗", warn: "!", busy: "›", quiet: "·", strong: "·" };

const TONES: Record<string, Tone> = {
  ...toned("good", "ready", "deployed", "done", "proven", "reviewed", "passed", "ok", "holds", "accepted"),
  ...toned("bad", "stuck", "rejected", "failed", "fail", "fails"),
  ...toned("warn", "needs_answer", "needs_approval", "unavailable", "interrupted", "cancelled"),
  ...toned("warn", "blocked", "unproven", "skipped", "warn", "missing", "blocker"),
  ...toned("busy", "running", "planned"),
};

function toned(tone: Tone, ...states: string[]): Record<string, Tone> {
  return Object.fromEntries(states.map((state) => [state, tone]));
}

const toneOf = (state: string): Tone => TONES[state] ?? "quiet";

export const mark = (look: Look, state: string): string => look.paint(toneOf(state), MARKS[toneOf(state)]);
export const stateWord = (look: Look, state: string): string => look.paint(toneOf(state), state);

/** Not `toLocaleString`: loading its locale data would be a tenth of a quick command's time. */
export const number = (value: number): string => String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Stands after a verdict, so that a probe that did not run is never taken for one that passed. */
export const butNotRun = (probes: number): string => (probes > 0 ? `, but ${plural(probes, "probe")} did not run` : "");

const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
  return `${Math.floor(seconds / 86_400)}d`;
}

export function firstLine(text: string, most = 160): string {
  const [line = ""] = text.trim().split("\n", 1);
  return line.length > most || line.length < text.trim().length ? `${line.slice(0, most).toWellFormed()}…` : line;
}

/** "5 of 7 proven, 2 reviewed": the first count against the total, then the others that are not zero. */
export function tally(total: number, counts: Record<string, number>): string {
  const [[lead, leadCount] = ["", 0], ...others] = Object.entries(counts);
  const rest = others.filter(([, count]) => count > 0).map(([state, count]) => `${count} ${state}`);
  return [`${leadCount} of ${total} ${lead}`, ...rest].join(", ");
}

export function spend({ usage, caps, sources }: Pick<RunView, "usage" | "caps" | "sources">): string {
  const tokens = `${usage.estimated ? "about " : ""}${plural(usage.inputTokens + usage.outputTokens, "token")}`;
  const parts = [plural(usage.turns, "turn"), tokens];
  if (usage.costUsd !== null) parts.push(`${dollars(usage.costUsd)} of ${dollars(caps.maxCostUsd)}`);
  else if (usage.turns > 0 && sources.includes("provider")) parts.push("cost unknown");
  return parts.join(", ");
}

export function forecast({ estimate, caps }: Pick<RunView, "estimate" | "caps">): string[] {
  if (!estimate) return [];
  const { sentences, requirements, inputTokens, outputTokens, costUsd } = estimate;
  const tokens = Number((inputTokens + outputTokens).toPrecision(1));
  const cost = costUsd === null ? "" : ` and ${dollars(Number(costUsd.toPrecision(2)))}`;
  const overCap = tokens > caps.maxTokens || (costUsd ?? 0) > caps.maxCostUsd;
  return [
    `${plural(sentences, "new sentence")}: expect roughly ${plural(requirements, "requirement")}, ${number(tokens)} tokens${cost}.`,
    ...(overCap ? ["That is over this run's cap, where it will stop. --max-cost and --max-tokens raise it."] : []),
  ];
}

export const faultLines = (look: Look, lead: string, { message, hint }: Fault): string[] => [
  hang(look, `${lead}${mark(look, "failed")} `, message),
  ...(hint ? [hang(look, `${lead}  `, hint, "quiet")] : []),
];

/** A command is never wrapped, so that it can be pasted. */
export const commandRow = (look: Look, label: string, command: string): string =>
  `${label}  ${look.paint("busy", command)}`;
