import { z } from "zod";
import type { Scorer } from "../agents/scorers/scorer.ts";
import { messageOf } from "../domain/errors.ts";
import { slugSchema } from "../domain/ids.ts";
import { findEvalFile, invalidEvalFile, parseEvalValue, readEvalFile } from "./files.ts";
import { verdictSchema } from "./result.ts";

const at = z.array(z.union([z.string(), z.number().int().min(0)])).min(1);
const editSchema = z.union([
  z.strictObject({ at, put: z.json() }),
  z.strictObject({ at, insert: z.array(z.json()) }),
  z.strictObject({ at, append: z.array(z.json()) }),
  z.strictObject({ at, remove: z.literal(true) }),
]);

const caseSchema = z.strictObject({
  id: slugSchema,
  expected: verdictSchema,
  why: z.string().min(1),
  nearMiss: z.boolean().default(false),
  /** A failing case must fail for this reason. */
  code: z.string().optional(),
  fixture: slugSchema.optional(),
  edits: z.array(editSchema).default([]),
});

const datasetSchema = z.strictObject({
  format: z.literal(1),
  labels: z.string().min(1),
  fixture: slugSchema,
  cases: z.array(caseSchema).refine((cases) => new Set(cases.map(({ id }) => id)).size === cases.length, {
    error: "give each case an id of its own",
  }),
});

const fixtureSchema = z.strictObject({ format: z.literal(1), input: z.record(z.string(), z.json()) });

type Edit = z.output<typeof editSchema>;
type Holder = Record<string | number, unknown>;

export type Case = Omit<z.output<typeof caseSchema>, "fixture" | "edits"> & { input: unknown };

/** A scorer's cases, each a fixture with that case's edits made. None when it has no dataset. */
export function loadDataset(cwd: string, scorer: Pick<Scorer, "id" | "input">): Case[] {
  const file = findEvalFile(cwd, "datasets", `${scorer.id}.json`);
  if (!file) return [];
  const dataset = readEvalFile(file, datasetSchema);
  return dataset.cases.map(({ fixture = dataset.fixture, edits, ...labelled }) => {
    const source = findEvalFile(cwd, "fixtures", `${fixture}.json`);
    if (!source) throw invalidEvalFile(file, `there is no evals/fixtures/${fixture}.json.`);
    const { input } = readEvalFile(source, fixtureSchema);
    try {
      for (const edit of edits) applyEdit(input, edit);
    } catch (error) {
      throw invalidEvalFile(file, `${labelled.id}: ${messageOf(error)}`);
    }
    parseEvalValue(file, scorer.input, input, labelled.id);
    return { ...labelled, input };
  });
}

/** In a list, a string stands for the first item whose id, name, path or type it is, or the first line that holds it. */
function keyIn(holder: unknown, step: string | number): string | number {
  if (typeof holder !== "object" || holder === null) throw new Error(`an edit's path leads nowhere at ${step}.`);
  if (!Array.isArray(holder)) return step;
  const matches = (item: Holder | string | null, index: number): boolean => {
    if (typeof step === "number") return index === step;
    return typeof item === "string"
      ? item.includes(step)
      : [item?.id, item?.name, item?.path, item?.type].includes(step);
  };
  const index = holder.findIndex(matches);
  if (index < 0) throw new Error(`no item of the list matches ${JSON.stringify(step)}.`);
  return index;
}

function applyEdit(root: Holder, edit: Edit): void {
  const holder = edit.at.slice(0, -1).reduce((value, step) => value[keyIn(value, step)] as Holder, root);
  const key = keyIn(holder, edit.at.at(-1) ?? "");
  const list = (value: unknown): unknown[] => {
    if (!Array.isArray(value)) throw new Error(`${edit.at.join(".")} needs a list.`);
    return value;
  };
  if ("put" in edit) holder[key] = edit.put;
  else if ("append" in edit) list(holder[key]).push(...edit.append);
  else if ("insert" in edit) list(holder).splice(Number(key), 0, ...edit.insert);
  else if (Array.isArray(holder)) holder.splice(Number(key), 1);
  else if (key in holder) delete holder[key];
  else throw new Error(`there is no ${edit.at.join(".")} to remove.`);
}
