import { setTimeout as sleep } from "node:timers/promises";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { FactoryError, faultOf } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Turn } from "../../domain/turn.ts";
import type { OperationContext } from "../../operations/define.ts";
import { cacheRecords } from "../../operations/runs/records.ts";
import { stopAllPlaygrounds } from "../../operations/sandboxes/registry.ts";
import { diagnostics } from "../../store/processes/diagnostics.ts";
import { type HumanOptions, openHumanChannel } from "../human/channel.ts";
import { forModel } from "./advice.ts";
import { attendRuns } from "./attendant.ts";
import type { Tool } from "./define-tool.ts";
import { imagesOf } from "./images.ts";
import { FACTORY_INSTRUCTIONS } from "./prompts.ts";
import { keepResults } from "./results.ts";
import { serveApp } from "./tools/app.ts";
import { factoryTools } from "./tools/factory.ts";
import { humanTools } from "./tools/human.ts";
import { resultReadTool } from "./tools/result-read.ts";

const CALL_LIMIT_MS = 49_000;
const FAULT_CHARS = 4000;

/** What outlives a connection or a request: the tools, and the work that they have under way. */
export type Host = {
  settings: Settings;
  /** Set when the server offers one app's routes instead of the factory. */
  app: string | undefined;
  instructions: string;
  tools: Tool[];
  /** Never rejects: a fault is a result with `isError`. */
  call(name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult>;
  close(): Promise<void>;
};

export type HostOptions = { settings: Settings; app?: string; openUrl?: HumanOptions["openUrl"] };

const unknownTool = (name: string, tools: Tool[]): FactoryError =>
  new FactoryError("input", {
    code: "unknown_tool",
    message: `This server has no tool ${JSON.stringify(name.slice(0, 80))}.`,
    hint: `A tool that a turn lists is called inside turn_answer. This server's own are: ${tools.map(({ mcp }) => mcp.name).join(", ")}.`,
  });

async function tooSlow(name: string, signal: AbortSignal): Promise<never> {
  await sleep(CALL_LIMIT_MS, undefined, { signal });
  throw new FactoryError("unavailable", {
    code: "call_timeout",
    message: `${name} did not finish in the time that one call may take. It may still take effect.`,
    hint: "See where things stand with run_list or sandbox_list, then call it again if need be.",
  });
}

/** With no structured content, which clients would check against the output schema. */
function errorResult(thrown: unknown): CallToolResult {
  const { code, message, hint } = forModel(faultOf(thrown));
  const error = { code, message: message.slice(0, FAULT_CHARS), hint: hint.slice(0, FAULT_CHARS) };
  return { isError: true, content: [{ type: "text", text: JSON.stringify({ error }) }] };
}

export function openHost({ settings, app, openUrl }: HostOptions): Host {
  const closing = new AbortController();
  const context: OperationContext = { settings, signal: closing.signal, observer: {}, records: cacheRecords(settings) };
  const human = openHumanChannel({ settings, openUrl });
  const results = keepResults();
  const served =
    app === undefined
      ? {
          instructions: FACTORY_INSTRUCTIONS,
          tools: [...factoryTools(attendRuns(human, context), closing.signal), ...humanTools(human, closing.signal)],
        }
      : serveApp(settings, app);
  const tools = [...served.tools, resultReadTool(results)];

  return {
    settings,
    app,
    instructions: served.instructions,
    tools,
    async call(name, input, cancelled) {
      const over = new AbortController();
      const signal = AbortSignal.any([cancelled, closing.signal, over.signal]);
      try {
        const tool = tools.find(({ mcp }) => mcp.name === name);
        if (!tool) throw unknownTool(name, tools);
        const whole = await Promise.race([tool.call(input, { ...context, signal }), tooSlow(name, signal)]);
        const images = app === undefined && name === "turn_next" ? imagesOf(whole.turn as Turn | null) : [];
        const result = results.bound(whole);
        return { content: [{ type: "text", text: JSON.stringify(result) }, ...images], structuredContent: result };
      } catch (error) {
        diagnostics(settings).debug({ tool: name, err: error }, "tool failed");
        return errorResult(error);
      } finally {
        over.abort();
      }
    },
    async close() {
      closing.abort();
      await Promise.all([human.close(), stopAllPlaygrounds(settings)]);
    },
  };
}
