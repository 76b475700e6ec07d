import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { z } from "zod";
import { list, name } from "../bindings/config-fields.ts";
import { bindingsConfigShape } from "../bindings/table.ts";
import { FactoryError } from "../domain/errors.ts";
import { isObject } from "../domain/json.ts";

export const CONFIG_FILE = "wrangler.jsonc";

/**
 * Only these keys are ever passed on. The rest are dropped, because some act on the host (`build.command`) or reach
 * Cloudflare (`remote`). Paths are fixed, so that a config cannot point outside the app.
 */
const appConfigSchema = z.object({
  name,
  main: z.literal("src/index.js"),
  compatibility_date: z.iso.date(),
  compatibility_flags: list(name),
  no_bundle: z.literal(true),
  rules: z.array(z.object({ type: z.enum(["ESModule", "Text", "Data"]), globs: z.array(name) })),
  keep_vars: z.boolean().optional(),
  observability: z.record(z.string(), z.json()).optional(),
  preview_urls: z.boolean().optional(),
  assets: z.object({
    directory: z.literal("public"),
    binding: z.literal("ASSETS"),
    run_worker_first: z.literal(true),
    html_handling: z.literal("none").default("none"),
  }),
  vars: z.record(z.string(), z.json()).default({}),
  ...bindingsConfigShape,
  triggers: z.object({ crons: list(name) }).prefault({}),
});

export const PASSED_KEYS: readonly string[] = appConfigSchema.keyof().options;

/** Wrangler's own shape, with every list present. */
export type AppConfig = z.infer<typeof appConfigSchema>;

export function readAppConfig(dir: string): AppConfig {
  const parsed = appConfigSchema.safeParse(parseJsonObject(CONFIG_FILE, readConfigText(dir)));
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw invalid(CONFIG_FILE, problems.join("; "));
}

/** Reads JSON with comments and trailing commas, as Wrangler does. */
export function parseJsonObject(file: string, text: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const value: unknown = parse(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    throw invalid(
      file,
      `${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split("\n").length}`,
    );
  }
  if (!isObject(value)) throw invalid(file, "it must hold one object");
  return value;
}

/** Every name that this config text puts in `env`, by keys that are passed on or not. Faults in the text are skipped. */
export function envNamesIn(text: string): string[] {
  const config: unknown = parse(text);
  if (!isObject(config)) return [];
  const boundIn = (value: unknown): unknown[] => {
    if (Array.isArray(value)) return value.flatMap(boundIn);
    return isObject(value) ? [value.binding ?? value.name, ...Object.values(value).flatMap(boundIn)] : [];
  };
  const { vars, secrets, env: _otherEnvironments, ...rest } = config;
  const names = [
    ...Object.keys(isObject(vars) ? vars : {}),
    ...(isObject(secrets) && Array.isArray(secrets.required) ? secrets.required : []),
    ...Object.values(rest).flatMap(boundIn),
  ];
  return [...new Set(names.filter((found) => typeof found === "string"))];
}

function readConfigText(dir: string): string {
  try {
    return readFileSync(join(dir, CONFIG_FILE), "utf8");
  } catch (cause) {
    throw new FactoryError("failed", {
      code: "config_missing",
      message: `There is no readable ${CONFIG_FILE} in ${dir}.`,
      hint: `Check the app's path, or bring the file back with: git restore ${CONFIG_FILE}`,
      cause,
    });
  }
}

const invalid = (file: string, problem: string): FactoryError =>
  new FactoryError("failed", {
    code: "config_invalid",
    message: `${file} cannot be used: ${problem}.`,
    hint: `Correct ${file}. \`git diff ${file}\` in the app's folder shows what has changed.`,
  });
