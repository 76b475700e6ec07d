import type { Json } from "../domain/json.ts";
import type { Answer, Message, Turn } from "../domain/turn.ts";

export type ProviderData = Record<string, Record<string, Json>>;

/** The parts of an answer in the provider's order. Its tool calls stand for those of the answer, one for one. */
export type EchoPart = { metadata?: ProviderData } & (
  | { type: "reasoning" | "text"; text: string }
  | { type: "tool-call"; id: string }
);

/** An answer as the log keeps it. */
export type Reply = Answer & {
  /** The model ran out of output tokens, so no part of the answer can be trusted to be whole. */
  cutOff?: boolean;
  /** What this model needs sent back with later turns: call ids, signatures, reasoning. */
  echo?: {
    model: string;
    parts: EchoPart[];
    /** It was asked for without the echoes before it, so later turns must leave those out too. */
    afresh?: boolean;
  };
};

export type Exchange = Exclude<Message, { role: "assistant" }> | ({ role: "assistant" } & Reply);

/** A turn with all that its source may need: its place, the echoes in its history, and the verdicts so far. */
export type TurnRequest = Omit<Turn, "messages"> & {
  task: string;
  attempt: number;
  messages: Exchange[];
  verdicts: string;
};

/** `input` counts every token of the prompt, those read from or written to a cache among them. */
export type Tokens = { input: number; output: number; cacheRead: number; cacheWrite: number };

/** In US dollars. */
export type Price = (tokens: Tokens) => number;

export type SourceAnswer = {
  reply: Reply;
  /** As the provider counted them. */
  tokens?: Tokens;
  /** The most output that the model may have written which the reply does not show. */
  unseenTokens?: number;
  agent?: string;
  /** The model was given the text of the pictures in their place. */
  blind?: boolean;
};

export type Source = {
  price?: Price;
  maxOutputTokens: number;
  /** The source ignores the output allowance, and keeps an answer that the cap has no room for. */
  unmetered: boolean;
  ask(request: TurnRequest, outputTokens: number): Promise<SourceAnswer>;
};
