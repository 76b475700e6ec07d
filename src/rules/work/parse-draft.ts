import type { z } from "zod";
import type { Finding } from "../../domain/finding.ts";
import { type Draft, keyOf, type ListKeys, listIn } from "./draft.ts";

export type Parsed<Value> = { value: Value } | { findings: Finding[] };

/** Names a faulty item by its key, since a model that sent the draft in parts does not know its index. */
export function parseDraft<Schema extends z.ZodType>(
  schema: Schema,
  draft: Draft,
  keys: ListKeys,
): Parsed<z.output<Schema>> {
  const result = schema.safeParse(draft);
  if (result.success) return { value: result.data };
  const findings = result.error.issues.map((issue): Finding => {
    const [field = "input", index, ...rest] = issue.path.map(String);
    const name = keyOf(listIn(draft, field)[Number(index)], keys[field] ?? "");
    const place = [name === undefined ? [field, index] : [`${field}:${name}`], rest].flat().filter(Boolean).join(".");
    return { code: "schema_invalid", message: `${place}: ${issue.message}`, hint: "Send this item again, corrected." };
  });
  return { findings };
}
