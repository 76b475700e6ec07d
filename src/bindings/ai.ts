import { z } from "zod";
import { inShapeOf, retirementOf } from "./ai-models.ts";
import { name } from "./config-fields.ts";
import { defineKind } from "./kind.ts";
import type { ServiceMocks } from "./sandbox-parts.ts";

async function run([model, input]: unknown[], mocks: ServiceMocks): Promise<unknown> {
  if (!mocks.ai) throw new Error("Workers AI has no local mode.");
  const retired = retirementOf(String(model));
  if (retired) throw new Error(`5028: ${model} was retired on ${retired}.`);
  return inShapeOf(String(model), await mocks.ai(String(model), input));
}

export const ai = defineKind(
  { ai: z.object({ binding: name }).optional() },
  {
    single: true,
    holdsData: false,
    takesWrites: false,
    check: null,
    generateConfig: ({ bindings: [first] }) => ({ ai: first && { binding: first.name } }),
    type: () => "Ai",
    sandbox: (config) => ({ standIns: config.ai ? [{ name: config.ai.binding, methods: { run } }] : [] }),
    dump: null,
    provisioning: { resource: null, config: null },
    notes: {
      engineer: "ai",
      production: "Workers AI was answered by the scenarios' mocks. No real model ran.",
      readme: "Workers AI has no local mode: `wrangler dev` asks you to log in, and Cloudflare bills its calls.",
    },
  },
);
