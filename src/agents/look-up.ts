import { z } from "zod";
import type { AppSpec } from "../domain/spec.ts";
import { jsonLines } from "./prompts/sections.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

const MOST_IDS = 20;

function itemsNamed({ vision, plan, blueprint, scenarios }: AppSpec, name: string): unknown[] {
  const { routes, pages, triggers, tables, bindings, files } = blueprint;
  return [
    ...[routes, pages, triggers, plan.requirements, vision.sentences, scenarios].flat().filter(({ id }) => id === name),
    ...[...tables, ...bindings].filter((item) => item.name === name),
    ...files.filter(({ path }) => path === name),
  ];
}

/** Reads in full what a prompt only outlines. `refusal` may turn a call down. */
export const lookUpTool = (spec: AppSpec | undefined, refusal?: () => ToolResult | undefined): AgentTool =>
  agentTool({
    name: "look_up",
    description: "Read in full, by id, what the message only outlines: routes, pages, requirements, scenarios.",
    input: z.object({ ids: z.array(z.string()).min(1).max(MOST_IDS) }),
    run({ ids }) {
      if (!spec) return { verdict: "ok", text: "The message leaves nothing out." };
      const found = ids.map((id) => jsonLines(itemsNamed(spec, id)) || `Nothing has the id ${JSON.stringify(id)}.`);
      return refusal?.() ?? { verdict: "ok", text: found.join("\n") };
    },
  });
