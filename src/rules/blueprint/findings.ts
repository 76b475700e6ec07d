import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";

/** One finding if the fault is there, else none. */
export const when = (fault: unknown, code: Code, message: string, hint: string): Finding[] =>
  fault ? [{ code, message, hint }] : [];

export const repeated = (values: readonly string[]): string[] => [
  ...new Set(values.filter((value, index) => values.indexOf(value) !== index)),
];

export const duplicates = (what: string, names: readonly string[]): Finding[] =>
  repeated(names).flatMap((name) =>
    when(true, "duplicate_id", `${name} names more than one ${what}.`, "List it once, or give each its own name."),
  );

export const unresolved = (subject: string, what: string, name: string | undefined, known: string[]): Finding[] =>
  when(
    name !== undefined && !known.includes(name),
    "unknown_reference",
    `${subject} names the ${what} ${name}, which the blueprint lacks.`,
    known.length > 0 ? `Add it, or use one of: ${known.join(", ")}.` : `Add that ${what}.`,
  );

export const missingField = (fault: unknown, subject: string, field: string, hint: string): Finding[] =>
  when(fault, "field_missing", `${subject} has no ${field}.`, hint);
