import type { z } from "zod";
import type { Picture } from "../domain/picture.ts";
import type { Role } from "../domain/turn.ts";

export type ToolResult = {
  /** What the model reads. */
  text: string;
  pictures?: Picture[];
  /** A word that is the same in every replay, such as `ok`, `refused` or `failed`. Recordings keep its digest. */
  verdict: string;
  /** Ends the conversation. Later calls in the same answer are not run. */
  done?: boolean;
};

export type AgentTool<Input extends z.ZodType = z.ZodType> = {
  name: string;
  description: string;
  input: Input;
  /** `turn` counts the conversation's answers from 1. A model sees a result only in a later one. */
  run(input: z.output<Input>, turn: number): ToolResult | Promise<ToolResult>;
};

export const agentTool = <Input extends z.ZodType>(tool: AgentTool<Input>): AgentTool => tool;

export type Conversation = {
  role: Role;
  task: string;
  attempt: number;
  /** The same for every conversation of a role, so that providers' caches hit. */
  instructions: string;
  prompt: string;
  /** Shown with the prompt. */
  pictures?: Picture[];
  tools: AgentTool[];
  maxSteps: number;
  /** The verdicts that led to this conversation, such as the last attempt's outcome. */
  verdict: string;
  /**
   * Asked before each later answer. What it gives takes the place of all that was said so far, but for the results of
   * the last answer's calls. Keys and verdicts go on as before, so it changes no recording.
   */
  afresh?(): Opening | undefined;
};

export type Opening = Pick<Conversation, "instructions" | "prompt" | "pictures"> & {
  /** Tools that are not worth describing from here on. A call to one still runs. */
  unlisted?: readonly string[];
};

/** `done`: a tool ended it. `prose`: the model answered without a tool. `cut_off`: its answers kept being cut short. */
export type Ending = { kind: "done" | "prose" | "out_of_steps" | "cut_off"; text: string };

/**
 * Runs one conversation through a Mastra agent. Throws a FactoryError when it cannot go on: `unavailable` for the
 * model, `failed` for the cap. An aborted run throws the signal's reason.
 */
export type Converse = (conversation: Conversation) => Promise<Ending>;
