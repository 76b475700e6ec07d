import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { fileBlock } from "../domain/prompt.ts";
import type { Answer, Message, ToolDescription, Turn } from "../domain/turn.ts";
import { partsOf } from "./prompt-parts.ts";

export type AnsweredTurn = { turn: Turn; answer: Answer };

/** A shorter part costs less to read again than to look up. */
const SHORTEST_LEFT_OUT = 200;
const LONGEST_LABEL = 100;

const file = z.object({ path: z.string(), content: z.string() });

/** The files that a tool call holds whole. */
const filesWritten = z.union([
  z.object({ name: z.literal("write_file"), input: file }).transform(({ input }) => [input]),
  z.object({ input: z.object({ files: z.array(file) }) }).transform(({ input }) => input.files),
]);

/** What one earlier turn showed is left out. Instructions and tools go only if they are the same throughout. */
export function sinceTurn(turn: Turn, seen: Turn): Turn {
  const firstNew = turn.messages.findIndex((message, index) => !isDeepStrictEqual(message, seen.messages[index]));
  return {
    ...turn,
    instructions: turn.instructions === seen.instructions ? "" : turn.instructions,
    tools: isDeepStrictEqual(turn.tools, seen.tools) ? [] : turn.tools,
    messages: firstNew === -1 ? [] : turn.messages.slice(firstNew),
  };
}

/** Each section, file and tool that an agent has read or written gives way to a line that says where. */
export function unseenBy(answered: readonly AnsweredTurn[], turn: Turn): Turn {
  const notes = notesOn(answered);
  const shorten = (text: string): string =>
    notes.get(text.trim()) ??
    partsOf(text)
      .map((part) => shortenPart(part, notes.get(part.trim())))
      .join("");
  const shortenTool = (tool: ToolDescription): ToolDescription => {
    const note = notes.get(JSON.stringify(tool));
    return note ? { name: tool.name, description: note, inputSchema: {} } : tool;
  };
  const earlier = answered.findLast((each) => isContinuedBy(each.turn, turn))?.turn;
  const messages = turn.messages
    .slice(earlier ? earlier.messages.length + 1 : 0)
    .map((message) => (message.role === "assistant" ? message : { ...message, text: shorten(message.text) }));
  return {
    ...turn,
    instructions: shorten(turn.instructions),
    tools: turn.tools.map(shortenTool),
    messages: earlier ? [goesOnFrom(earlier), ...messages] : messages,
  };
}

/** By its text, what to say in place of each thing that the agent has seen. The first turn to show it is named. */
function notesOn(answered: readonly AnsweredTurn[]): Map<string, string> {
  const notes = new Map<string, string>();
  for (const { turn, answer } of answered.toReversed()) {
    const said = turn.messages.flatMap((message) => (message.role === "assistant" ? [] : partsOf(message.text)));
    const read = [turn.instructions, ...partsOf(turn.instructions), ...said].map((text) => text.trim());
    for (const text of read.filter(({ length }) => length >= SHORTEST_LEFT_OUT)) {
      notes.set(text, `(The same as in turn ${turn.key}.)`);
    }
    for (const tool of turn.tools) notes.set(JSON.stringify(tool), `(The same as in turn ${turn.key}.)`);
    for (const { path, content } of answer.toolCalls?.flatMap((call) => filesWritten.safeParse(call).data ?? []) ??
      []) {
      notes.set(fileBlock(path, content), `(As you wrote it in turn ${turn.key}.)`);
    }
  }
  return notes;
}

/** A part keeps its first line, which names it, and whatever closes it. */
function shortenPart(part: string, note: string | undefined): string {
  if (!note || part.length < SHORTEST_LEFT_OUT) return part;
  const [label = ""] = part.trimStart().split("\n", 1);
  const closing = part.startsWith("<file ") ? "\n</file>" : part.slice(part.trimEnd().length);
  return `${label.slice(0, LONGEST_LABEL)}\n${note}${closing}`;
}

const conversationOf = ({ key }: Turn): string => key.slice(0, key.lastIndexOf("/"));

const isContinuedBy = (earlier: Turn, turn: Turn): boolean =>
  conversationOf(earlier) === conversationOf(turn) &&
  turn.messages.length > earlier.messages.length &&
  isDeepStrictEqual(earlier.messages, turn.messages.slice(0, earlier.messages.length));

const goesOnFrom = ({ key }: Turn): Message => ({
  role: "user",
  text: `(This goes on from turn ${key} and your answer to it, which are left out.)`,
});
