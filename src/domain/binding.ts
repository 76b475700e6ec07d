import { z } from "zod";
import { envNameSchema, exportRefSchema } from "./ids.ts";

/** Each has a module in src/bindings/. */
export const BINDING_KINDS = ["d1", "kv", "r2", "durable_object", "queue", "rate_limit", "ai"] as const;

/** The kinds for which a deploy must first create something on the account. */
export const PROVISIONED_KINDS = ["d1", "kv", "r2", "queue"] as const satisfies readonly KindName[];

export type KindName = (typeof BINDING_KINDS)[number];
export type ProvisionedKind = (typeof PROVISIONED_KINDS)[number];

export const bindingSchema = z.strictObject({
  name: envNameSchema,
  kind: z.enum(BINDING_KINDS),
  purpose: z.string().trim().min(1).describe("What it holds, with the shape of its keys, values or messages"),
  class: exportRefSchema.optional().describe("durable_object only"),
  parts: z.array(exportRefSchema).optional().describe("durable_object only"),
  limit: z.number().int().positive().optional().describe("rate_limit only: calls per period"),
  period: z.number().int().optional().describe("rate_limit only: 10 or 60 seconds"),
});
export type Binding = z.infer<typeof bindingSchema>;
