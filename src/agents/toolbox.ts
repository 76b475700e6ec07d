import type { Finding } from "../domain/finding.ts";
import { schemaFindings } from "../domain/finding.ts";
import type { Journal } from "../domain/journal.ts";
import type { ToolCall, ToolDescription } from "../domain/turn.ts";
import { decodeInput } from "./tool-input.ts";
import { plainSchema } from "./tool-schema.ts";
import type { Conversation, ToolResult } from "./types.ts";

const MOST_ERRORS = 50;
const LONGEST_NAME = 80;

export type Toolbox = {
  descriptions: ToolDescription[];
  /** Checks a call, runs it and logs it. What a tool throws is not the model's doing, and is thrown on. */
  run(call: ToolCall, turn: number): Promise<ToolResult>;
  /** Logs a call that is not run. */
  decline(call: ToolCall, result: ToolResult): void;
};

export function createToolbox(journal: Journal, { role, task, attempt, tools }: Conversation): Toolbox {
  const offered = tools.map((tool) => ({ tool, schema: plainSchema(tool.input) }));
  const placeOf = (call: ToolCall) => ({ role, task, attempt, tool: call.name.slice(0, LONGEST_NAME) });

  function log(call: ToolCall, { verdict, text }: ToolResult): void {
    journal.append({ type: "tool.called", ...placeOf(call), verdict, result: journal.put(text) });
  }

  function refuse(call: ToolCall): ToolResult {
    const place = placeOf(call);
    const finding: Finding = {
      code: "unknown_tool",
      message: `There is no tool "${place.tool}" here, and nothing runs commands.`,
      hint: tools.length > 0 ? `Use one of: ${tools.map(({ name }) => name).join(", ")}.` : "Answer in text.",
    };
    journal.append({ type: "action.refused", ...place, finding });
    return { verdict: "refused", text: `${finding.message} ${finding.hint}` };
  }

  async function resultOf(call: ToolCall, turn: number): Promise<ToolResult> {
    const found = offered.find(({ tool }) => tool.name === call.name);
    if (!found) return refuse(call);
    const input = decodeInput(call.input === "" ? {} : (call.input ?? {}), found.schema);
    if (typeof input === "string") return invalid(call, ["The arguments are not one whole, valid JSON object."]);
    const parsed = await found.tool.input.safeParseAsync(input);
    if (parsed.success) return found.tool.run(parsed.data, turn);
    const problems = schemaFindings(parsed.error).map(({ message }) => message);
    return invalid(call, problems);
  }

  return {
    descriptions: offered.map(({ tool: { name, description }, schema }) => ({
      name,
      description,
      inputSchema: schema,
    })),
    decline: log,
    async run(call, turn) {
      const result = await resultOf(call, turn);
      log(call, result);
      return result;
    },
  };
}

function invalid({ name }: ToolCall, problems: string[]): ToolResult {
  const lines = problems.slice(0, MOST_ERRORS).map((problem) => `- ${problem}`);
  if (problems.length > MOST_ERRORS) lines.push(`- and ${problems.length - MOST_ERRORS} more`);
  return { verdict: "invalid", text: `${name} was not run. Correct its input and call it again:\n${lines.join("\n")}` };
}
