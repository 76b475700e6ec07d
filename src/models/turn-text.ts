import type { Answer, Turn } from "../domain/turn.ts";
import { answerOf } from "./answer.ts";
import type { TurnRequest } from "./types.ts";

/** The turn as the log and the relay show it. */
export function turnOf({ key, role, instructions, messages, tools }: TurnRequest): Turn {
  const shown = messages.map((message) =>
    message.role === "assistant" ? { role: message.role, ...answerOf(message) } : message,
  );
  return { key, role, instructions, messages: shown, tools };
}

export const answerText = ({ text = "", toolCalls }: Answer): string =>
  text + (toolCalls ? JSON.stringify(toolCalls) : "");

/** All that a model reads in a turn. */
export function textOf({ instructions, messages, tools }: Pick<Turn, "instructions" | "messages" | "tools">): string {
  const said = messages.map((message) => (message.role === "assistant" ? answerText(message) : message.text));
  return instructions + said.join("") + JSON.stringify(tools);
}

/** The turn for a model that cannot see: each picture gives way to its text. */
export function inWords(request: TurnRequest): TurnRequest {
  const messages = request.messages.map((message) => {
    if (message.role === "assistant" || !message.pictures) return message;
    const { pictures, ...said } = message;
    const described = pictures.map(({ name, text }) => `You cannot be shown the picture "${name}". In words:\n${text}`);
    return { ...said, text: [said.text, ...described].join("\n\n") };
  });
  return { ...request, messages };
}
