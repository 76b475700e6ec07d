import type { RunEvent } from "../../domain/events.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { parseJson } from "../../domain/json.ts";
import type { Answer, Message, Turn } from "../../domain/turn.ts";

export type Passage = { title: string; text: string };

/** The fields of an event that name a text worth reading, with what a person would call it. */
const TEXT_FIELDS = {
  turn: "prompt",
  answer: "answer",
  result: "result",
  blob: "file",
  diff: "diff",
  draft: "draft",
  proof: "proof",
};

export type EventText = { name: string; blob: string };

export const textsOf = (event: RunEvent): EventText[] =>
  Object.entries(TEXT_FIELDS).flatMap(([field, name]) => {
    const blob = (event as Record<string, unknown>)[field];
    return typeof blob === "string" && /^[0-9a-f]{64}$/.test(blob) ? [{ name, blob }] : [];
  });

const indented = (value: unknown): string => JSON.stringify(value, null, 2) ?? "";

/** A text among the arguments, such as a file's content, is shown as it was written. */
function argumentsOf(input: unknown): string {
  if (typeof input !== "object" || input === null) return String(input ?? "");
  const line = ([name, value]: [string, unknown]): string => {
    const text = typeof value === "string" ? value : indented(value);
    return `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
  };
  return Object.entries(input).map(line).join("\n");
}

const answerPassages = ({ text, toolCalls = [] }: Answer): Passage[] => [
  ...(text ? [{ title: "The model's words", text }] : []),
  ...toolCalls.map(({ name, input }) => ({ title: `Call of ${name}`, text: argumentsOf(input) })),
];

function messagePassages(message: Message): Passage[] {
  if (message.role === "assistant") return answerPassages(message);
  return [{ title: message.role === "tool" ? `Result of ${message.name}` : "Message", text: message.text }];
}

export function passagesOf(record: RunRecord, { name, blob }: EventText): Passage[] {
  if (name === "answer") return answerPassages(record.json<Answer>(blob));
  if (name === "prompt") {
    const { instructions, messages, tools } = record.json<Turn>(blob);
    return [
      { title: "Instructions", text: instructions },
      ...messages.flatMap(messagePassages),
      { title: "Tools", text: tools.map((tool) => `${tool.name}: ${tool.description}`).join("\n") },
    ];
  }
  const text = record.text(blob);
  const data = name === "draft" || name === "proof" ? parseJson(text) : undefined;
  return [{ title: "", text: data === undefined ? text : indented(data) }];
}
