import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { nextClassMigrations } from "../../src/cloudflare/scaffold/class-migrations.ts";
import { factoryFiles } from "../../src/cloudflare/scaffold/scaffold.ts";
import { suppliesFor } from "../../src/cloudflare/supplies/supplies.ts";
import type { AppSpec, Files } from "../../src/domain/spec.ts";
import type { CheckScope, Subject } from "../../src/proof/types.ts";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";
import { choirSpec } from "./choir-spec.ts";
import { diarySpec } from "./diary-spec.ts";
import { NOTEBOOK_SCHEMA, notebookSpec } from "./notebook-spec.ts";
import { raffleSpec } from "./raffle-spec.ts";
import { shedSpec } from "./shed-spec.ts";
import { stallSpec } from "./stall-spec.ts";

/** Replaces a piece of text that exactly one of the app's files must hold. */
export type Edit = [from: string, to: string];

export type Changes = { edits?: Edit[]; files?: Files; spec?: Partial<AppSpec> };

/** One of the apps beside this file on the real scaffold, in a folder that lasts as long as the test. */
function subjectOf(folder: string, base: AppSpec, { edits = [], files = {}, spec }: Changes = {}): Subject {
  const sources = Object.entries(readFolder(join(import.meta.dirname, folder)));
  const own = Object.fromEntries(sources.map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));
  for (const [from, to] of edits) {
    const [holder, ...others] = Object.entries(own).filter(([, text]) => text.includes(from));
    if (!holder || others.length > 0) throw new Error(`Exactly one file must hold: ${from}`);
    own[holder[0]] = holder[1].replace(from, () => to);
  }
  const { app, plan, blueprint } = { ...base, ...spec };
  const classMigrations = nextClassMigrations([], blueprint);
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, {
    ...factoryFiles({ app, summary: plan.summary, blueprint, classMigrations }),
    ...suppliesFor(blueprint).files,
    ...own,
    ...files,
  });
  return { dir, spec: { ...base, ...spec, classMigrations }, seed: "test-seed" };
}

export const shedApp = (changes?: Changes): Subject => subjectOf("shed-app", shedSpec, changes);

export const raffleApp = (changes?: Changes): Subject => subjectOf("raffle-app", raffleSpec, changes);

export const choirApp = (changes?: Changes): Subject => subjectOf("choir-app", choirSpec, changes);
export const stallApp = (changes?: Changes): Subject => subjectOf("stall-app", stallSpec, changes);

export const diaryApp = (changes?: Changes, spec = diarySpec): Subject => subjectOf("diary-app", spec, changes);

export const notebookApp = (changes?: Changes): Subject =>
  subjectOf("notebook-app", notebookSpec, {
    ...changes,
    files: { "migrations/0001_api.sql": NOTEBOOK_SCHEMA, ...changes?.files },
  });

/** Everything but the static checks, which have their own tests. */
export const scopeOf = ({ spec }: Subject, narrowed: Partial<CheckScope> = {}): CheckScope => ({
  scenarios: spec.scenarios.map(({ id }) => id),
  files: [],
  tables: spec.blueprint.tables.map(({ name }) => name),
  routes: spec.blueprint.routes.map(({ id }) => id),
  ...narrowed,
});
