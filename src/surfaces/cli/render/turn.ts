import type { Message, Turn } from "../../../domain/turn.ts";
import type { RunView } from "../../../operations/views/run-view.ts";
import { blocks, type Look } from "./look.ts";
import { renderRun } from "./run.ts";
import { number } from "./words.ts";

/** What the asker chose, and will want to pass again. */
export type TurnChoices = { role?: string; agent?: string; since?: string; wait?: number };

/** Agents' shells cut a longer output short. */
const LONG_OUTPUT = 25_000;

const part = (title: string, body: string): string => (body ? `===== ${title} =====\n${body}` : "");

function withPictures({ text, pictures = [] }: Exclude<Message, { role: "assistant" }>): string {
  const files = pictures.map(({ name, file }) => `  ${name}: ${file}`);
  return files.length > 0
    ? `${text}\nPictures. Open each file and look at it before you answer:\n${files.join("\n")}`
    : text;
}

function messagePart(message: Message): string {
  if (message.role === "user") return part("MESSAGE", withPictures(message));
  if (message.role === "tool") return part(`RESULT OF ${message.name}`, withPictures(message) || "(empty)");
  return part("YOUR EARLIER ANSWER", JSON.stringify({ text: message.text || undefined, toolCalls: message.toolCalls }));
}

function nextTurnCommand(runId: string, choices: TurnChoices, look: Look): string {
  const flags = Object.entries(choices).flatMap(([flag, value]) => (value ? [`--${flag}`, String(value)] : []));
  return look.command("turn", "next", runId, ...flags);
}

function howToAnswer(runId: string, turn: Turn, { role, agent, wait }: TurnChoices, look: Look): string {
  const name = agent ?? "YOUR-NAME";
  return [
    "Write your answer to a file as one JSON object:",
    '  {"toolCalls": [{"name": "TOOL", "input": {...}}]}',
    "Each input follows its tool's schema. Several calls may go in one answer; they run in order.",
    "The factory runs the calls. Do not do their work in any other way. Work that is accepted gets no further turn; otherwise its next turn shows what the calls did.",
    "Hand the file in (--file - reads standard input):",
    `  ${look.command("turn", "answer", runId, turn.key, "--agent", name, "--file", "FILE")}`,
    "Then ask for the next turn, until the run has stopped. What you have seen under that name is not sent again, so leave --agent out here if you no longer have it:",
    `  ${nextTurnCommand(runId, { role, agent: name, wait }, look)}`,
  ].join("\n");
}

/** Written for a model to read: never wrapped or coloured. */
export function renderTurn(run: RunView, turn: Turn, choices: TurnChoices, look: Look): string {
  const tools = turn.tools.map(({ name, description, inputSchema: { $schema: _, ...schema } }) =>
    Object.keys(schema).length > 0
      ? `${name}: ${description}\n  input: ${JSON.stringify(schema)}`
      : `${name}: ${description}`,
  );
  const since = choices.agent ? undefined : choices.since;
  const same = since ? `The same as in turn ${since}.` : "";
  // Whoever still has the earlier turn also has the answer that they gave to it, which can be very long.
  const messages = since && turn.messages[0]?.role === "assistant" ? turn.messages.slice(1) : turn.messages;
  const body = blocks(
    part("INSTRUCTIONS", turn.instructions || same),
    since ? `Messages that turn ${since} already showed whole, and your answer to it, are left out.` : "",
    ...messages.map(messagePart),
    part("TOOLS", tools.join("\n") || same),
    part("HOW TO ANSWER", howToAnswer(run.id, turn, choices, look)),
  );
  const length = `It has ${number(body.length)} characters and ends with HOW TO ANSWER. If it comes cut short, ask for it again with the output sent to a file, and read all of that.`;
  return blocks(
    `Turn ${turn.key} of run ${run.id}. You are the ${turn.role}.`,
    body.length > LONG_OUTPUT ? length : "",
    body,
  );
}

function waitsFor({ openTurns, stage }: RunView, role: string | undefined): string {
  const others = role === undefined ? [] : openTurns.filter(({ relay }) => relay);
  if (others.length > 0) return `These turns are with the relay: ${others.map(({ key }) => key).join(", ")}.`;
  if (openTurns.some(({ relay }) => !relay)) return "It waits for a model that is not the relay.";
  return `It is at work in the ${stage} stage.`;
}

export function renderNoTurn(run: RunView, choices: TurnChoices, look: Look): string {
  if (run.status !== "running") {
    return blocks(`No turn: run ${run.id} has stopped, and its status is ${run.status}.`, renderRun(run, look));
  }
  if (!Object.values(run.models).includes("relay")) {
    return `No turn: run ${run.id} is still going, but none of its roles uses the relay.`;
  }
  const whose = choices.role ? ` for the ${choices.role}` : "";
  return [
    `No turn${whose} yet: run ${run.id} is still going. ${waitsFor(run, choices.role)}`,
    `Ask again: ${nextTurnCommand(run.id, choices, look)}`,
  ].join("\n");
}
