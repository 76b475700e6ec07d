import { z } from "zod";
import type { AppSpec } from "../domain/spec.ts";
import { jsonLines } from "./prompts/sections.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

const MOST_IDS = 20;
/** A loop of a few lines can yield a scenario that is longer than a whole prompt. */
const MOST_CHARACTERS = 40_000;
/** A value at a limit, such as "x".repeat(1000), which the tester's source wrote in a few characters. */
const LONG_RUN = /(.)\1{39,}/gu;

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
    description: "Read a route, page, requirement, sentence or scenario in full.",
    input: z.object({ ids: z.array(z.string()).min(1).max(MOST_IDS) }),
    run({ ids }) {
      if (!spec) return { verdict: "ok", text: "The message leaves nothing out." };
      const found = ids.map((id) => jsonLines(itemsNamed(spec, id)) || `Nothing has the id ${JSON.stringify(id)}.`);
      const text = found
        .join("\n")
        .replace(LONG_RUN, (run, unit) => `${unit}<repeated ${run.length / unit.length} times>`);
      const cut = text.length > MOST_CHARACTERS ? "\nThe rest is cut. Ask again for any id that is missing." : "";
      return refusal?.() ?? { verdict: "ok", text: text.slice(0, MOST_CHARACTERS) + cut };
    },
  });
