import { Agent } from "@mastra/core/agent";
import type { MastraModelConfig } from "@mastra/core/llm";
import { noopLogger } from "@mastra/core/logger";
import { getCurrentSpan } from "@mastra/core/observability/context-storage";
import type { StandardSchemaWithJSON } from "@mastra/core/schema";
import { createTool } from "@mastra/core/tools";
import { isObject } from "../domain/json.ts";
import type { ToolCall, ToolDescription } from "../domain/turn.ts";
import { createModelPort, type PortOptions } from "../models/port.ts";
import { Dialogue, type Step } from "./dialogue.ts";
import { createToolbox } from "./toolbox.ts";
import type { Conversation, Converse, Ending } from "./types.ts";

/** Never shown to a model. Calls to unknown tools are routed here, so that each is refused in its turn. */
const UNKNOWN_TOOL: ToolDescription = {
  name: "unknown_tool",
  description: "Refuses a call to a tool that the agent does not have.",
  inputSchema: { type: "object" },
};

export function createConverse(options: PortOptions): Converse {
  const { journal, signal } = options;
  const port = createModelPort(options);
  return (conversation) => {
    const toolbox = createToolbox(journal, conversation);
    const dialogue = new Dialogue(conversation, journal, port, toolbox);
    const model = journal.run.settings.models[conversation.role];
    return runAgent(conversation, { dialogue, tools: toolbox.descriptions, model, signal });
  };
}

type AgentParts = { dialogue: Dialogue; tools: ToolDescription[]; model: string; signal: AbortSignal };

/** Mastra's agent runs the loop: each of its steps is one turn of the dialogue, and the calls that the turn made. */
async function runAgent(conversation: Conversation, { dialogue, tools, model, signal }: AgentParts): Promise<Ending> {
  const { role, task, attempt, instructions, prompt, maxSteps } = conversation;
  // A tool gets the arguments as the model wrote them, by the call's id. Mastra's copy may be repaired or coerced.
  const calls: ToolCall[] = [];
  // Mastra wraps what a model throws, and hands what a tool throws to the model. Either must end the conversation.
  let failure: { error: unknown } | undefined;

  async function guarded<Result>(work: () => Promise<Result>): Promise<Result> {
    if (failure) throw failure.error;
    try {
      signal.throwIfAborted();
      return await work();
    } catch (error) {
      failure = { error };
      throw error;
    }
  }

  const announce = (call: ToolCall) => ({
    type: "tool-call" as const,
    toolCallId: String(calls.push(call) - 1),
    toolName: tools.some(({ name }) => name === call.name) ? call.name : UNKNOWN_TOOL.name,
    input: JSON.stringify(isObject(call.input) ? call.input : { raw: call.input }),
  });
  const mastraTools = [...tools, UNKNOWN_TOOL].map(({ name, description, inputSchema }) =>
    createTool({
      id: name,
      description,
      inputSchema: checkedByToolbox(inputSchema),
      // The schema already suits every provider, so Mastra need not rewrite it for one.
      strict: false,
      async execute(_input, context) {
        const call = calls[Number(context.agent?.toolCallId)];
        return call && guarded(() => dialogue.run(call));
      },
    }),
  );

  const agent = new Agent({
    id: role,
    name: role,
    instructions,
    model: portModel(model, () => guarded(() => dialogue.nextStep()), announce),
    tools: Object.fromEntries(mastraTools.map((tool) => [tool.id, tool])),
    // The model port does the retrying, within the run's caps.
    errorProcessorDefaults: false,
  });
  agent.__setLogger(noopLogger);
  // The signal is not passed on: Mastra would return while a tool was still running and writing to the log.
  await agent
    .generate(prompt, {
      maxSteps,
      onIterationComplete: () => ({ continue: !failure && !dialogue.ending }),
      toolCallConcurrency: 1,
      tracingContext: { currentSpan: getCurrentSpan() },
      tracingOptions: { metadata: { task, attempt } },
    })
    .catch((error: unknown) => {
      failure ??= { error };
    });
  if (failure) throw failure.error;
  return dialogue.finish();
}

/** A tool's schema for Mastra, which lets every call through: the toolbox checks it, and logs what it refuses. */
function checkedByToolbox(schema: ToolDescription["inputSchema"]): StandardSchemaWithJSON {
  const copy = () => structuredClone(schema);
  return {
    "~standard": {
      version: 1,
      vendor: "workerwright",
      validate: (value) => ({ value }),
      jsonSchema: { input: copy, output: copy },
    },
  };
}

type AnnouncedCall = { type: "tool-call"; toolCallId: string; toolName: string; input: string };

/** The role's model for Mastra. It answers through the model port, so that each turn is logged and held to the caps. */
function portModel(
  spec: string,
  nextStep: () => Promise<Step>,
  announce: (call: ToolCall) => AnnouncedCall,
): MastraModelConfig {
  const [, provider = spec, modelId = spec] = /^([^/:]+)[/:](.+)/.exec(spec) ?? [];
  return {
    specificationVersion: "v2",
    provider,
    modelId,
    supportedUrls: {},
    async doGenerate() {
      const { text: said, calls, cutOff, usage } = await nextStep();
      // Mastra gives up on a step that is cut off with nothing in it, where the dialogue asks for less.
      const text = cutOff ? `${said} (cut off)`.trim() : said;
      const { inputTokens = 0, outputTokens = 0, cachedTokens = 0 } = usage ?? {};
      return {
        content: [...(text ? [{ type: "text" as const, text }] : []), ...calls.map(announce)],
        finishReason: cutOff ? ("length" as const) : calls.length > 0 ? ("tool-calls" as const) : ("stop" as const),
        usage: { inputTokens, outputTokens, cachedInputTokens: cachedTokens, totalTokens: inputTokens + outputTokens },
        warnings: [],
      };
    },
    doStream: () => Promise.reject(new Error("The model port does not stream.")),
  };
}
