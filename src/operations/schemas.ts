import { z } from "zod";
import type { Code } from "../domain/codes/code.ts";
import { FactoryError, type Fault } from "../domain/errors.ts";
import type { Finding } from "../domain/finding.ts";

export const runIdInput = z.string().min(1).describe("A run's id, or an app's name for its latest run");
export const latestRunInput = runIdInput
  .optional()
  .describe("A run's id, or an app's name for its latest. The latest run when left out");
export const appInput = z.string().min(1).describe("An app's name under the output folder, or its path");
export const detachInput = z
  .boolean()
  .default(false)
  .describe("Return at once, and let a background process drive the run");

export const dryRunInput = (instead: string): z.ZodDefault<z.ZodBoolean> =>
  z.boolean().default(false).describe(instead);

export const capInputs = {
  maxCostUsd: z.number().positive().optional().describe("The most that the whole run may cost"),
  maxTokens: z.number().int().positive().optional().describe("The most tokens that the whole run may use"),
};

/** Clients of a tool server give up on a call after a minute. */
export const MAX_WAIT_SECONDS = 50;
export const waitInput = z.number().min(0).max(MAX_WAIT_SECONDS).default(MAX_WAIT_SECONDS);

export const pageInput = {
  limit: z.number().int().min(1).max(100).default(20),
  cursor: z.string().min(1).optional().describe("The nextCursor of the page before"),
};

export const pageOf = <Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextCursor: z.ZodNullable<z.ZodString> }> =>
  z.object({ items: z.array(item), nextCursor: z.string().nullable() });

export const badCursor = (cursor: string): FactoryError =>
  new FactoryError("input", {
    code: "bad_cursor",
    message: `"${cursor}" is not a cursor of this list.`,
    hint: "Pass the nextCursor of the page before, or leave the cursor out to start from the top.",
  });

/** A page in the order of the names. The cursor is a name, so it holds while items come and go. */
export function pageByName<Item>(
  all: readonly Item[],
  nameOf: (item: Item) => string,
  { limit, cursor = "" }: { limit: number; cursor?: string },
): { items: Item[]; nextCursor: string | null } {
  const later = all.filter((item) => nameOf(item) > cursor).sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const last = later.length > limit ? later[limit - 1] : undefined;
  return { items: later.slice(0, limit), nextCursor: last === undefined ? null : nameOf(last) };
}

export const faultSchema = z.object({
  // Any string to a client, since a later release adds codes.
  code: z.string() as z.ZodType<Code>,
  message: z.string(),
  hint: z.string(),
}) satisfies z.ZodType<Fault>;

export const findingSchema = faultSchema.extend({
  file: z.string().optional(),
  route: z.string().optional(),
  scenario: z.string().optional(),
  step: z.number().optional(),
  requirements: z.array(z.string()).optional(),
}) satisfies z.ZodType<Finding>;
