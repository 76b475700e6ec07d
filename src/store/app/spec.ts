import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { blueprintSchema } from "../../domain/blueprint.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { slugSchema } from "../../domain/ids.ts";
import { planSchema } from "../../domain/plan.ts";
import { type Scenario, scenarioSchema } from "../../domain/scenario.ts";
import type { Settings } from "../../domain/settings.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { SOURCE_FOLDER, sourceNameSchema } from "../../domain/suite.ts";
import { ASIDE_REASONS, SENTENCE_FORMAT } from "../../domain/vision.ts";
import { decodeText, SAVE_AS_UTF8 } from "../files/decode.ts";
import { namesIn, readIfPresent } from "../files/disk.ts";

const SPEC_FORMAT = 2;
const MANIFEST = "spec/app.json";
const REVIEW = "spec/review.json";
const SCENARIOS = "spec/scenarios";

const names = z.array(z.string());

const manifestSchema = z.object({
  format: z.literal([1, SPEC_FORMAT]),
  app: z.string().min(1),
  scenarios: z.array(slugSchema),
  amendments: z.array(
    z.looseObject({
      target: z.enum(["blueprint", "scenario", "requirement"]),
      ids: names,
      task: z.string(),
      reason: z.string(),
    }),
  ),
  classMigrations: z.array(
    z.looseObject({ tag: z.string(), new_sqlite_classes: names.optional(), deleted_classes: names.optional() }),
  ),
});

const reviewSchema = z.array(
  z.looseObject({
    subject: z.string(),
    verdict: z.enum(["holds", "fails", "missing"]),
    reason: z.string(),
    evidence: z.array(z.looseObject({ file: z.string(), quote: z.string() })),
  }),
);

const visionSchema = z.object({
  sentenceFormat: z.literal([1, SENTENCE_FORMAT]).optional(),
  path: z.string(),
  text: z.string(),
  specs: z.array(z.object({ name: z.string(), text: z.string() })),
  policy: z.string(),
  digest: z.string(),
  sentences: z.array(
    z.object({ id: z.string(), text: z.string(), section: z.string().optional(), source: z.string().optional() }),
  ),
  lastSentence: z.number().int(),
  requested: names.optional(),
  withdrawn: names.optional(),
  sharedText: z.string().optional(),
  setAside: z
    .array(z.object({ why: z.enum(ASIDE_REASONS), text: z.string(), source: z.string().optional() }))
    .optional(),
});

const pretty = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Everything under `spec/`. `vision.md` is a copy for people; `vision.json` is what a later change is compared with. */
export function specFiles(spec: AppSpec): Files {
  const { app, amendments, classMigrations } = spec;
  const scenarios = spec.scenarios.map(({ id }) => id);
  return {
    [MANIFEST]: pretty({ format: SPEC_FORMAT, app, scenarios, amendments, classMigrations }),
    "spec/vision.md": spec.vision.text,
    "spec/vision.json": pretty(spec.vision),
    "spec/plan.json": pretty(spec.plan),
    "spec/blueprint.json": pretty(spec.blueprint),
    ...(spec.review && { [REVIEW]: pretty(spec.review) }),
    ...Object.fromEntries(Object.entries(spec.sources ?? {}).map(([name, text]) => [`${SOURCE_FOLDER}/${name}`, text])),
    ...Object.fromEntries(spec.scenarios.map((scenario) => [`${SCENARIOS}/${scenario.id}.json`, pretty(scenario)])),
  };
}

export const hasAppSpec = (dir: string): boolean => existsSync(join(dir, MANIFEST));

/** Has Wrangler's configuration, but none of the files that every build leaves. */
export const isForeignWorker = (dir: string): boolean =>
  namesIn(dir).some((name) => /^wrangler\.(toml|jsonc?)$/.test(name)) &&
  !hasAppSpec(dir) &&
  !existsSync(join(dir, "src/factory"));

export const foreignWorker = (dir: string): FactoryError =>
  new FactoryError("input", {
    code: "app_not_found",
    message: `${dir} is a Worker that Workerwright did not build, so it cannot run, prove, change or deploy it.`,
    hint: "Run it with `npx wrangler dev`. To get a proven app that does the same, describe it in a vision and build that; its README or OpenAPI file can go in with --spec.",
  });

export function readAppSpec(dir: string): AppSpec {
  if (isForeignWorker(dir)) throw foreignWorker(dir);
  if (!hasAppSpec(dir)) {
    throw new FactoryError("input", {
      code: "app_not_found",
      message: existsSync(dir) ? `${dir} is not a built app: it has no ${MANIFEST}.` : `There is no app at ${dir}.`,
      hint: "Give the name or the folder of an app that `workerwright build` has finished.",
    });
  }
  const { format } = readPart(dir, MANIFEST, z.object({ format: z.number() }));
  if (format > SPEC_FORMAT) {
    throw new FactoryError("input", {
      code: "spec_too_new",
      message: `The app in ${dir} has spec format ${format}; this Workerwright reads format ${SPEC_FORMAT}.`,
      hint: "Upgrade Workerwright to work on this app.",
    });
  }
  const { app, scenarios, amendments, classMigrations } = readPart(dir, MANIFEST, manifestSchema);
  return {
    app,
    vision: readPart(dir, "spec/vision.json", visionSchema),
    plan: readPart(dir, "spec/plan.json", planSchema),
    blueprint: readPart(dir, "spec/blueprint.json", blueprintSchema),
    scenarios: readScenarios(dir, scenarios),
    ...readSources(dir),
    amendments,
    ...(existsSync(join(dir, REVIEW)) && { review: readPart(dir, REVIEW, reviewSchema) }),
    classMigrations,
  };
}

/** The listed scenarios, none of which may be missing, then any that a person has added. */
function readScenarios(dir: string, listed: string[]): Scenario[] {
  const found = namesIn(join(dir, SCENARIOS)).flatMap((name) => /^([^.].*)\.json$/.exec(name)?.[1] ?? []);
  return [...new Set([...listed, ...found.sort()])].map((id) => {
    const path = `${SCENARIOS}/${id}.json`;
    const scenario = readPart(dir, path, scenarioSchema);
    if (scenario.id !== id) throw damaged(dir, path, `has the id ${scenario.id}, which is not its file's name.`);
    return scenario;
  });
}

function readSources(dir: string): Pick<AppSpec, "sources"> {
  const found = namesIn(join(dir, SOURCE_FOLDER)).filter((name) => sourceNameSchema.safeParse(name).success);
  const files = found.sort().map((name) => [name, readText(dir, `${SOURCE_FOLDER}/${name}`)]);
  return files.length > 0 ? { sources: Object.fromEntries(files) } : {};
}

function readText(dir: string, path: string): string {
  const bytes = readIfPresent(join(dir, path));
  if (!bytes) throw damaged(dir, path, "is missing.");
  const text = decodeText(bytes);
  if (text === undefined) throw damaged(dir, path, `is not UTF-8 text. ${SAVE_AS_UTF8}`);
  return text;
}

function readPart<Schema extends z.ZodType>(dir: string, path: string, schema: Schema): z.infer<Schema> {
  const text = readText(dir, path);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw damaged(dir, path, `is not JSON: ${messageOf(error)}`);
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw damaged(dir, path, `is not valid:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

const damaged = (dir: string, path: string, what: string): FactoryError =>
  new FactoryError("input", {
    code: "spec_damaged",
    message: `${join(dir, path)} ${what}`,
    hint: `Mend it, or run \`git restore ${path}\` in the app's folder.`,
  });

/** `app` is a name under the output folder, or a path. A bare name is a path only if no such app has been built. */
export function resolveAppDir(settings: Settings, app: string): string {
  const asPath = resolve(settings.cwd, app);
  if (/[\\/]|^\.{0,2}$/.test(app)) return asPath;
  const asName = join(settings.out, app);
  return !existsSync(asName) && (hasAppSpec(asPath) || isForeignWorker(asPath)) ? asPath : asName;
}
