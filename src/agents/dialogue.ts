import { createHash } from "node:crypto";
import type { RunRecord } from "../domain/journal.ts";
import { picturesIn } from "../domain/picture.ts";
import type { ToolCall, Turn, Usage } from "../domain/turn.ts";
import { withoutReasoning } from "../models/answer.ts";
import type { ModelPort } from "../models/port.ts";
import type { Exchange, Reply } from "../models/types.ts";
import { prompt, section } from "./prompts/sections.ts";
import type { Toolbox } from "./toolbox.ts";
import type { Conversation, Ending, Opening, ToolResult } from "./types.ts";

const MOST_CUT_OFF = 3;
const MOST_EMPTY = 3;

const CUT_OFF =
  "Your answer was cut off before its end, so none of its tool calls ran and nothing was written. " +
  "Send less at a time: one call in an answer, and a large file or list in several smaller parts.";
const EMPTY = "Your answer was empty. Go on by calling one of your tools.";
const SKIPPED = { verdict: "skipped", text: "Not run: an earlier call ended the conversation." };

const shown = ({ pictures }: Pick<ToolResult, "pictures">) => (pictures?.length ? { pictures } : {});

/** One answer, with the calls that are fit to run. It has no `usage` if an earlier process paid for it. */
export type Step = { text: string; calls: ToolCall[]; cutOff: boolean; usage: Usage | undefined };

/**
 * The state of one conversation. It keeps its own history, rather than Mastra's, because the history must come out the
 * same from the log alone.
 */
export class Dialogue {
  ending: Ending | undefined;
  readonly #conversation: Conversation;
  readonly #record: RunRecord;
  readonly #ask: ModelPort;
  readonly #toolbox: Toolbox;
  #opening: Opening;
  #messages: Exchange[];
  readonly #verdicts: string[];
  #steps = 0;
  #cutOff = 0;
  #empty = 0;
  #lastText = "";

  constructor(conversation: Conversation, record: RunRecord, ask: ModelPort, toolbox: Toolbox) {
    this.#conversation = conversation;
    this.#record = record;
    this.#ask = ask;
    this.#toolbox = toolbox;
    this.#opening = conversation;
    this.#messages = [{ role: "user", text: conversation.prompt, ...shown(conversation) }];
    this.#verdicts = [conversation.verdict];
  }

  /** Asks for one answer. */
  async nextStep(): Promise<Step> {
    const { role, task, attempt } = this.#conversation;
    const key = `${role}/${task}/${attempt}/${++this.#steps}`;
    if (this.#steps > 1) this.#startAfresh(this.#conversation.afresh?.());
    const paidBefore = this.#record.run.answeredTurns.has(key);
    if (paidBefore) this.#restoreResults(key);
    const reply = await this.#replyTo(key);
    const usage = paidBefore ? undefined : this.#record.run.answeredTurns.get(key)?.usage;
    this.#lastText = withoutReasoning(reply.text ?? "");
    const calls = reply.cutOff ? [] : (reply.toolCalls ?? []);
    if (reply.cutOff) this.#dropCutOff(reply);
    else if (calls.length > 0) this.#messages.push({ role: "assistant", ...reply, text: this.#lastText });
    else if (this.#lastText || ++this.#empty >= MOST_EMPTY) this.#end("prose");
    else this.#askAgain("(no answer)", EMPTY, "empty");
    return { text: this.#lastText, calls, cutOff: reply.cutOff === true, usage };
  }

  /** How the conversation ended, once its loop has stopped. */
  finish(): Ending {
    if (this.ending) return this.ending;
    const { role, maxSteps } = this.#conversation;
    if (this.#steps < maxSteps) throw new Error(`The ${role}'s agent stopped early, after ${this.#steps} turns.`);
    return { kind: "out_of_steps", text: this.#lastText };
  }

  async run(call: ToolCall): Promise<ToolResult> {
    if (this.ending) {
      this.#toolbox.decline(call, SKIPPED);
      return SKIPPED;
    }
    const result = await this.#toolbox.run(call, this.#steps);
    const { text, verdict, done } = result;
    this.#messages.push({ role: "tool", name: call.name, text, ...shown(result) });
    this.#verdicts.push(verdict);
    if (done) this.#end("done");
    return { verdict, text };
  }

  #startAfresh(opening: Opening | undefined): void {
    if (!opening) return;
    const results = this.#messages
      .slice(this.#messages.findLastIndex(({ role }) => role === "assistant"))
      .filter((message) => message.role === "tool");
    const gave = section("What your last calls gave", results.map(({ text }) => text).join("\n"));
    const pictures = [...(opening.pictures ?? []), ...picturesIn(results)];
    this.#opening = opening;
    this.#messages = [{ role: "user", text: prompt(opening.prompt, gave), ...shown({ pictures }) }];
  }

  /**
   * On a resume the tools run again, and may say other things, such as a time or a port. An answer stays beside the
   * results that it was given to: Anthropic refuses signed thinking once anything before it has changed.
   */
  #restoreResults(key: string): void {
    const asked = this.#record.events.findLast((event) => event.type === "turn.asked" && event.key === key);
    if (asked?.type !== "turn.asked") return;
    for (const [index, message] of this.#record.json<Turn>(asked.turn).messages.entries()) {
      const holdsResults = message.role === "tool" || (index === 0 && this.#opening !== this.#conversation);
      if (holdsResults && this.#messages[index]?.role === message.role) this.#messages[index] = message;
    }
  }

  #replyTo(key: string): Promise<Reply> {
    const { role, task, attempt } = this.#conversation;
    const { instructions, unlisted = [] } = this.#opening;
    return this.#ask({
      key,
      role,
      task,
      attempt,
      instructions,
      messages: [...this.#messages],
      tools: this.#toolbox.descriptions.filter(({ name }) => !unlisted.includes(name)),
      verdicts: createHash("sha256").update(JSON.stringify(this.#verdicts)).digest("hex").slice(0, 16),
    });
  }

  /** Even valid JSON may hold half a file. The answer is left out of the history too, where it would cost again. */
  #dropCutOff({ toolCalls = [] }: Reply): void {
    for (const call of toolCalls) this.#toolbox.decline(call, { verdict: "cut_off", text: CUT_OFF });
    const tried = toolCalls.length > 0 ? ` while calling ${toolCalls.map(({ name }) => name).join(", ")}` : "";
    if (++this.#cutOff >= MOST_CUT_OFF || this.#steps >= this.#conversation.maxSteps) this.#end("cut_off");
    else this.#askAgain(`(cut off${tried})`, CUT_OFF, "cut_off");
  }

  /** Some chat templates refuse two user messages in a row, so a note stands in for the answer. */
  #askAgain(note: string, text: string, verdict: string): void {
    this.#messages.push({ role: "assistant", text: note }, { role: "user", text });
    this.#verdicts.push(verdict);
  }

  #end(kind: Ending["kind"]): void {
    this.ending = { kind, text: this.#lastText };
  }
}
