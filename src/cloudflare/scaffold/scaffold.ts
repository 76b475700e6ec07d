import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { z } from "zod";
import type { Blueprint } from "../../domain/blueprint.ts";
import { migratedBindings } from "../../domain/migrations.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { ClassMigration, Files } from "../../domain/spec.ts";
import { OWN_ROUTES } from "../../rules/code/factory-files.ts";
import { CONFIG_FILE, parseJsonObject } from "../config.ts";
import { entrySource } from "./entry.ts";
import { envTypes } from "./env-types.ts";
import { lines } from "./literal.ts";
import { mergeJson } from "./merge-json.ts";
import { objectMigrationsModule } from "./object-migrations.ts";
import { devVarsExample, readme } from "./readme.ts";
import { themeTokens } from "./theme.ts";
import { FIXED_SETTINGS, wranglerConfig } from "./wrangler-config.ts";

export { placeholderFiles } from "./placeholders.ts";

export type ScaffoldInput = {
  app: string;
  summary: string;
  blueprint: Blueprint;
  classMigrations: readonly ClassMigration[];
  /** The app as the user has it. */
  current?: Files;
};

/** Records what was generated, so that the next build can tell the user's edits from its own output. */
const RECORD_FILE = "src/factory/generated.json";

const recordSchema = z.object({
  format: z.literal(1),
  settings: z.record(z.string(), z.record(z.string(), z.unknown())),
  digests: z.record(z.string(), z.string()),
});
type GeneratedRecord = z.infer<typeof recordSchema>;

const RUNTIME_FILES = ["body.js", "http.js", "lost.js", "match.js", "router.js", "triggers.js", "types.d.ts"];

export const shippedFile = (path: string): string =>
  readFileSync(packagePath("assets", "scaffold", path), "utf8").replaceAll("\r\n", "\n");

/** Every file of an app that no builder writes. */
export function factoryFiles({ app, summary, blueprint, classMigrations, current = {} }: ScaffoldInput): Files {
  const last = readRecord(current[RECORD_FILE]);
  const config = wranglerConfig(app, blueprint, classMigrations);
  // A newer date can change how working code behaves, so an app keeps the one it was born with.
  config.compatibility_date = last.settings[CONFIG_FILE]?.compatibility_date ?? config.compatibility_date;
  const settings = { [CONFIG_FILE]: config, "package.json": packageJson(app, blueprint) };
  const editable: Files = {
    "README.md": readme(app, summary, blueprint),
    ".gitignore": lines("node_modules/", ".wrangler/", ".dev.vars*", "!.dev.vars.example", ".env*"),
    // Wrangler cannot split a migration with CRLF line ends, which is what git checks out on Windows.
    ".gitattributes": lines("*.sql text eol=lf"),
    [OWN_ROUTES]: shippedFile(OWN_ROUTES),
    ".dev.vars.example": devVarsExample(blueprint),
    "jsconfig.json": toJson({ compilerOptions: { module: "nodenext", target: "es2024" }, include: ["src"] }),
    "public/base.css": baseStylesheet(blueprint),
  };
  const record: GeneratedRecord = { format: 1, settings, digests: mapValues(editable, digest) };
  return {
    ...mapValues(settings, (next, path) => mergedSettings(path, current[path], last.settings[path], next)),
    ...mapValues(editable, (next, path) => {
      const theirs = current[path];
      return theirs === undefined || digest(theirs) === last.digests[path] ? next : theirs;
    }),
    ...Object.fromEntries(RUNTIME_FILES.map((name) => [`src/factory/${name}`, shippedFile(`src/factory/${name}`)])),
    "src/factory/env.d.ts": envTypes(blueprint),
    ...entryFiles(blueprint, current),
    [RECORD_FILE]: toJson(record),
  };
}

/** An app from before design briefs has none, and keeps the look that it had. */
export function baseStylesheet({ design }: Pick<Blueprint, "design">): string {
  const base = shippedFile("public/base.css");
  if (!design) return base;
  const parts = ["common", ...(design.header === "plain" ? [] : [design.header])];
  const rules = parts.map((part) => shippedFile(`theme/${part}.css`).replace(/^\/\* biome-ignore.*\n/gm, ""));
  return [base, themeTokens(design), ...rules].join("\n");
}

/** The entry, and what it needs to migrate Durable Objects. Only the migrations among `files` are read. */
export function entryFiles(blueprint: Blueprint, files: Files): Files {
  const migrated = migratedBindings(blueprint, Object.keys(files));
  return {
    ...(migrated.length > 0 && { "src/factory/objects.js": shippedFile("src/factory/objects.js") }),
    ...objectMigrationsModule(blueprint, files),
    "src/index.js": entrySource(blueprint, migrated),
  };
}

function packageJson(app: string, blueprint: Blueprint): Record<string, unknown> {
  const database = blueprint.bindings.find(({ kind }) => kind === "d1");
  const predev = database && { predev: `npx wrangler d1 migrations apply ${database.name} --local` };
  return { name: app, private: true, type: "module", scripts: { ...predev, dev: "npx wrangler dev" } };
}

function mergedSettings(path: string, theirs: string | undefined, before: unknown, after: unknown): string {
  if (theirs === undefined) return toJson(after);
  const merged = mergeJson(path, theirs, before, after);
  return path === CONFIG_FILE ? mergeJson(path, merged, undefined, FIXED_SETTINGS) : merged;
}

/** Without a readable record, everything that differs is taken for the user's. */
function readRecord(text: string | undefined): GeneratedRecord {
  try {
    return recordSchema.parse(parseJsonObject(RECORD_FILE, text ?? ""));
  } catch {
    return { format: 1, settings: {}, digests: {} };
  }
}

const toJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const digest = (text: string): string => createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex");

const mapValues = <Value>(record: Record<string, Value>, map: (value: Value, path: string) => string): Files =>
  Object.fromEntries(Object.entries(record).map(([path, value]) => [path, map(value, path)]));
