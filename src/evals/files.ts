import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { FactoryError, messageOf } from "../domain/errors.ts";
import { schemaFindings } from "../domain/finding.ts";
import { packagePath } from "../domain/package-root.ts";

/** A file under `evals/`: the user's own if there is one, else ours. */
export function findEvalFile(cwd: string, ...parts: string[]): string | undefined {
  return [join(cwd, "evals", ...parts), packagePath("evals", ...parts)].find((file) => existsSync(file));
}

export const invalidEvalFile = (file: string, problem: string): FactoryError =>
  new FactoryError("input", {
    code: "eval_file_invalid",
    message: `${file} is not valid: ${problem}`,
    hint: `${packagePath("docs", "evals.md")} describes the format.`,
  });

export function parseEvalValue<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  value: unknown,
  within = "",
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = schemaFindings(parsed.error, within).map(({ message }) => message);
  throw invalidEvalFile(file, problems.join("; "));
}

export function readEvalFile<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    throw invalidEvalFile(file, messageOf(error));
  }
  return parseEvalValue(file, schema, json);
}
