import { z } from "zod";
import { envNameSchema, requirementIdSchema, slugSchema } from "./ids.ts";
import type { Json } from "./json.ts";

export type { Json };

export const MAX_STEPS = 500;
export const MAX_ACTIONS = 80;

const json: z.ZodType<Json> = z.json();
const text = z.string().min(1);
const values = z.record(z.string(), json);
const duration = z.string().regex(/^(\d{1,10}(ms|s|m|h|d)){1,5}$/, "write a duration like 500ms, 30s, 5m, 7d or 1h30m");
const repeats = z.number().int().min(1).max(200);
const pixels = z.number().int().min(200).max(4000);
const viewport = z.union([z.enum(["phone", "desktop"]), z.tuple([pixels, pixels])], {
  error: 'write "phone", "desktop" or [width, height]',
});

const timeZone = text.refine(isTimeZone, 'write a zone like "Pacific/Auckland"');

function isTimeZone(name: string): boolean {
  try {
    return /^[A-Z]/.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

const responseShape = {
  status: json.optional(),
  headers: values.optional(),
  json: json.optional(),
  text: json.optional(),
  body: json.optional(),
  cookies: values.optional(),
  sameAs: text.optional(),
};
const responseSchema = z.strictObject(responseShape);
const tally = z.array(z.strictObject({ count: z.number().int().min(0), ...responseShape })).min(1);
const expectationSchema = z.strictObject({ ...responseShape, tally: tally.optional() });

const captureSchema = z.union([text, z.strictObject({ from: text, re: text.optional(), parse: text.optional() })], {
  error: 'write a source like "json.id", or {"from": "header.location", "re": "/items/(\\\\w+)"}',
});

const requestSchema = z.strictObject({
  http: text,
  route: text,
  as: text.optional(),
  headers: values.optional(),
  json: json.optional(),
  form: values.optional(),
  multipart: values.optional(),
  raw: json.optional(),
  expect: responseSchema.optional(),
  save: z.record(z.string(), captureSchema).optional(),
  keep: text.optional(),
  lose: z.literal(true).optional(),
});

export const fileSchema = z.strictObject({ filename: z.string(), content: json, type: text.optional() });

const sightSchema = z.strictObject({
  text: text.optional(),
  role: text.optional(),
  name: text.optional(),
  order: z.array(text).min(2).optional(),
  in: text.optional(),
  count: z.number().int().min(0).optional(),
  value: json.optional(),
  pressed: z.boolean().optional(),
  checked: z.boolean().optional(),
  disabled: z.boolean().optional(),
  focused: z.boolean().optional(),
});
const sight = z.union([text, sightSchema], {
  error: `write the text, or an object with only these keys: ${Object.keys(sightSchema.shape).join(", ")}`,
});
const place = { in: text.optional() };
const confirm = z.enum(["accept", "dismiss"]).optional();
const area = z.enum(["local", "session"]).optional();

export const actionSchemas = {
  goto: z.strictObject({ goto: text }),
  fill: z.strictObject({ fill: text, with: json, ...place }),
  select: z.strictObject({ select: text, with: text, ...place, confirm }),
  check: z.strictObject({ check: text, ...place }),
  uncheck: z.strictObject({ uncheck: text, ...place }),
  click: z.strictObject({ click: text, role: text.optional(), double: z.boolean().optional(), ...place, confirm }),
  upload: z.strictObject({ upload: text, file: fileSchema }),
  press: z.strictObject({ press: text, on: text.optional(), ...place, confirm }),
  reload: z.strictObject({ reload: z.literal(true) }),
  back: z.strictObject({ back: z.literal(true) }),
  offline: z.strictObject({ offline: z.boolean() }),
  viewport: z.strictObject({ viewport }),
  clipboard: z.strictObject({ clipboard: json }),
  download: z.strictObject({
    download: text,
    ...place,
    expect: z.strictObject({ filename: json.optional(), text: json.optional(), body: json.optional() }),
  }),
  see: z.strictObject({ see: sight, ...place }),
  notSee: z.strictObject({ notSee: sight, ...place }),
  url: z.strictObject({ url: json }),
  save: z.strictObject({
    save: text,
    from: z
      .string()
      .regex(/^(url|clipboard|text|(field|link):.+)$/, "use url, clipboard, text, field:LABEL or link:NAME"),
    re: text.optional(),
    ...place,
  }),
  storage: z.strictObject({ storage: values, area }),
  setStorage: z.strictObject({ setStorage: values.nullable(), area }),
  loseAnswer: z.strictObject({ loseAnswer: z.literal(true) }),
  screenshot: z.strictObject({ screenshot: text.max(60) }),
};

export const stepSchemas = {
  http: requestSchema.extend({
    expect: expectationSchema,
    within: duration.optional(),
    each: z.array(values).min(1).max(50).optional(),
    times: repeats.optional(),
    together: repeats.optional(),
  }),
  parallel: z.strictObject({ parallel: z.array(requestSchema).min(2).max(50), expect: expectationSchema.optional() }),
  advance: z.strictObject({ advance: duration }),
  cron: z.strictObject({ cron: text }),
  settle: z.strictObject({ settle: z.literal(true) }),
  calls: z.strictObject({
    calls: text,
    times: repeats.optional(),
    where: values.optional(),
    expect: json.optional(),
    save: z.record(z.string(), captureSchema).optional(),
  }),
  ws: z.strictObject({
    ws: text,
    open: text.optional(),
    route: text.optional(),
    as: text.optional(),
    headers: values.optional(),
    send: json.optional(),
    expect: z
      .strictObject({
        json: json.optional(),
        text: json.optional(),
        status: z.number().int().optional(),
        closed: z.literal(true).optional(),
      })
      .optional(),
    within: duration.optional(),
    silent: duration.optional(),
    drop: z.literal(true).optional(),
  }),
  browser: z.strictObject({
    browser: z
      .array(z.union(Object.values(actionSchemas)))
      .min(1)
      .max(MAX_ACTIONS),
    pages: z.array(slugSchema).min(1),
    as: text.optional(),
  }),
  store: z.strictObject({
    store: text,
    table: text.optional(),
    expect: z.strictObject({ count: json.optional(), text: json.optional() }),
  }),
  logs: z.strictObject({ logs: z.literal("all"), expect: json }),
  assert: z.strictObject({ assert: text.max(4000), of: z.array(json).min(1), expect: json.optional() }),
  copyActor: z.strictObject({ copyActor: text, to: text }),
  restart: z.strictObject({ restart: z.literal(true) }),
  upgrade: z.strictObject({ upgrade: z.literal(true) }),
};

const replySchema = z.strictObject({
  status: z.number().int().min(200).max(599).optional(),
  headers: z.record(z.string(), z.string()).optional(),
  json: json.optional(),
  text: z.string().optional(),
  fail: z.enum(["hang", "refuse"]).optional(),
});

const mockSchema = z.strictObject({
  match: z
    .string()
    .regex(/^(AI( \S+)?|([A-Z]+|\*) \S+)$/, 'write "POST https://host/path" (* stands for anything), or "AI"'),
  replies: z.array(replySchema).min(1).max(50),
});

export const scenarioSchema = z.strictObject({
  id: slugSchema,
  name: text,
  kind: z.enum(["test", "seed", "smoke", "upgrade"]).default("test"),
  covers: z.array(requirementIdSchema).default([]),
  secrets: z.record(envNameSchema, z.string().nullable()).optional(),
  clock: z.iso.datetime({ offset: true }).optional(),
  frozen: z.boolean().optional(),
  actors: z
    .record(
      z.string(),
      z.strictObject({ headers: values.optional(), viewport: viewport.optional(), timeZone: timeZone.optional() }),
    )
    .optional(),
  mocks: z.record(z.string(), mockSchema).optional(),
  steps: z
    .array(z.union(Object.values(stepSchemas)))
    .min(1)
    .max(MAX_STEPS),
});

export type Scenario = z.infer<typeof scenarioSchema>;
export type Step = Scenario["steps"][number];
export type Verb = keyof typeof stepSchemas;
export type StepOf<Name extends Verb> = z.infer<(typeof stepSchemas)[Name]>;
export type HttpStep = StepOf<"http">;
export type Action = StepOf<"browser">["browser"][number];
export type ActionVerb = keyof typeof actionSchemas;
export type ActionOf<Name extends ActionVerb> = z.infer<(typeof actionSchemas)[Name]>;
export type RequestSpec = z.infer<typeof requestSchema>;
export type ResponseSpec = z.infer<typeof responseSchema>;
export type Tally = z.infer<typeof tally>;
export type Capture = z.infer<typeof captureSchema>;
export type Sight = z.infer<typeof sightSchema>;
export type Viewport = z.infer<typeof viewport>;
export type Mock = z.infer<typeof mockSchema>;

/** The `route` of a request that no route of the blueprint answers: a static page, or an unknown address. */
export const NO_ROUTE = "none";

/** Who acts in a step without `as`. */
export const DEFAULT_ACTOR = "visitor";
