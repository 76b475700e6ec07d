import type { Picture } from "./picture.ts";

export const ROLES = ["planner", "architect", "tester", "engineer", "designer", "judge"] as const;
export type Role = (typeof ROLES)[number];

export type ToolCall = { name: string; input: unknown };
export type Answer = { text?: string; toolCalls?: ToolCall[] };

export type Message =
  | { role: "user"; text: string; pictures?: Picture[] }
  | ({ role: "assistant" } & Answer)
  | { role: "tool"; name: string; text: string; pictures?: Picture[] };

export type ToolDescription = { name: string; description: string; inputSchema: Record<string, unknown> };

/** One question to a model. Its key is its place: `role/subject/attempt/step`. */
export type Turn = { key: string; role: Role; instructions: string; messages: Message[]; tools: ToolDescription[] };

export type Usage = {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** Null when the price is unknown. It is never counted as zero. */
  costUsd: number | null;
  /** The source gave no usage, so the tokens are worked out from the text's length. */
  estimated: boolean;
};
