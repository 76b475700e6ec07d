import { z } from "zod";
import { bindingSchema } from "./binding.ts";
import { librarySchema } from "./catalogue.ts";
import { designSchema } from "./design-brief.ts";
import { envNameSchema, exportRefSchema as exportRef, slugSchema } from "./ids.ts";
import { KIT_PARTS } from "./kit.ts";

const text = z.string().trim().min(1);
const status = z.number().int().min(101).max(599);
const list = <T extends z.ZodType>(item: T) => z.array(item).default([]);
const pathPattern = z.string().regex(/^\/\S*$/, "start with /");

const tableSchema = z.strictObject({
  name: z.string().regex(/^[a-z][a-z0-9_]*$/),
  object: envNameSchema.optional().describe("The durable_object binding whose objects each hold it. Leave out for D1"),
  task: slugSchema.describe("The task whose migration creates or changes it"),
  columns: z.array(text).min(1).describe("SQL column definitions, like: title TEXT NOT NULL"),
  notes: z.string().optional().describe("Compound keys, indexes, units"),
});

const secretSchema = z.strictObject({
  name: envNameSchema,
  kind: z
    .enum(["token", "url", "email", "setting"])
    .describe("token and url must never be shown; email and setting are the owner's plain configuration"),
  optional: z.boolean().default(false),
  purpose: text,
});

const schemeSchema = z.strictObject({
  name: slugSchema,
  credential: z.enum(["bearer", "header", "cookie", "query", "param", "signature"]),
  carrier: z.string().optional().describe("Name of the header, cookie, query key or path parameter; not for bearer"),
  secret: envNameSchema.optional().describe("Set when the credential is this secret's value"),
  guard: exportRef,
  refusals: z.array(status).min(1).describe("Statuses with which the guard refuses"),
  does: text,
});

const count = z.number().int().min(0).optional();

const fieldSchema = z.strictObject({
  name: text.describe("In a JSON body it may be nested, like user.email or items[].price"),
  type: z
    .enum(["string", "text", "number", "boolean", "array", "object", "file", "any"])
    .describe("text is a string that people write freely; string has a format (URL, email, id, choice)"),
  required: z.boolean().default(false),
  minLength: count,
  maxLength: count.describe("In characters. Give each limit that the vision sets"),
  min: z.number().optional(),
  max: z.number().optional(),
  maxItems: count,
  sensitive: z
    .enum(["password", "secret", "private"])
    .optional()
    .describe("Never logged. secret: also never sent back. password: also never stored as typed"),
});

export const routeSchema = z.strictObject({
  id: slugSchema,
  method: z.enum(["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "ANY"]),
  path: pathPattern,
  handler: exportRef,
  scheme: slugSchema.optional().describe("Leave out when anyone may call it"),
  signIn: z.literal("optional").optional(),
  roles: z.array(text).min(1).optional().describe("Only these may call it; other signed-in people get 403"),
  scope: z
    .enum(["public", "user", "tenant"])
    .default("public")
    .describe("user or tenant: the path, query or body names records that other signed-in people must not reach"),
  body: z
    .strictObject({
      kind: z.enum(["json", "form", "multipart", "raw"]),
      maxBytes: z.number().int().positive(),
      fields: list(fieldSchema),
    })
    .optional(),
  statuses: z.array(status).min(1).describe("Every status that the handler answers with; 101 for a WebSocket"),
  does: text.describe("Behaviour, query parameters, exact answers"),
});

const triggerSchema = z.strictObject({
  id: slugSchema,
  kind: z.enum(["cron", "queue", "alarm"]),
  schedule: z.string().optional().describe("cron only"),
  binding: envNameSchema.optional().describe("queue and alarm: the queue's or Durable Object's binding"),
  handler: exportRef.optional().describe("cron and queue"),
  does: text,
});

const pageSchema = z.strictObject({
  id: slugSchema,
  path: pathPattern,
  file: z.string().optional().describe("Its HTML file in public/"),
  route: slugSchema.optional(),
  scripts: z.array(text).optional(),
  labels: z.array(text).describe('Exact visible names with their roles, like: button "Save"'),
  calls: list(slugSchema).describe("Ids of the routes that it calls"),
  does: text,
});

const fileSchema = z.strictObject({
  path: text,
  task: slugSchema,
  purpose: text,
  exports: list(text).describe("What other modules import from it, like: findNote(env, id) -> note or null"),
});

export const blueprintSchema = z.strictObject({
  conventions: z.string().default("").describe("What holds everywhere: error shape, shared record shapes, time format"),
  bindings: list(bindingSchema),
  tables: list(tableSchema),
  secrets: list(secretSchema),
  outbound: list(text).describe('Hosts that the Worker calls, or "*" when users supply them'),
  schemes: list(schemeSchema),
  routes: list(routeSchema),
  triggers: list(triggerSchema),
  pages: list(pageSchema),
  design: designSchema.optional().describe("Give it for every app with pages"),
  waivers: z
    .array(z.strictObject({ probe: text, reason: text }))
    .optional()
    .describe("Only in a ruling on probe_wrong: a probe's id, and what the vision says against it"),
  middleware: exportRef.optional(),
  notFound: exportRef.optional(),
  onError: exportRef.optional(),
  kit: z.array(z.enum(KIT_PARTS)).optional(),
  libraries: z.array(librarySchema).optional(),
  files: z.array(fileSchema).min(1),
});

export type Blueprint = z.infer<typeof blueprintSchema>;
export type { Binding } from "./binding.ts";
export type Secret = z.infer<typeof secretSchema>;
export type Scheme = z.infer<typeof schemeSchema>;
export type Field = z.infer<typeof fieldSchema>;
export type Route = z.infer<typeof routeSchema>;
export type Trigger = z.infer<typeof triggerSchema>;
export type Page = z.infer<typeof pageSchema>;

/** An email address or a setting is kept with the secrets, but may be shown. */
export const isConfidential = ({ kind }: Secret): boolean => kind === "token" || kind === "url";

export function splitExportRef(ref: string): { file: string; name: string } {
  const [file = "", name = ""] = ref.split("#");
  return { file, name };
}
