import type { z } from "zod";
import { FactoryError } from "../domain/errors.ts";
import type { Journal, RunRecord } from "../domain/journal.ts";
import type { TailedEvent } from "../domain/live-event.ts";
import type { Settings } from "../domain/settings.ts";
import type { PreviewEvent } from "./preview/activity.ts";
import type { Preview } from "./preview/preview.ts";

/** What a surface may want to know while an operation is under way. */
export type Observer = {
  /** This process has begun to drive a run. The function returned is called when that ends. */
  driving?(journal: Journal): (() => void) | undefined;
  serving?(url: string, preview: Preview): unknown;
  /** A request, a line of the log or an outbound call of the app that is being previewed. */
  previewed?(event: PreviewEvent): void;
  /** Something that the live app has done, as it happens. */
  tailed?(event: TailedEvent): void;
  /** A line of progress for a person. */
  note?(text: string): void;
};

export type OperationContext = {
  settings: Settings;
  /** Aborting it stops the work. A run that is being driven is left `interrupted`. */
  signal: AbortSignal;
  observer: Observer;
  /** Reads a run from a cache that the surface keeps. See `cacheRecords`. */
  records?: (runId?: string) => RunRecord;
};

export type Operation<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> = {
  description: string;
  input: Input;
  output: Output;
  /** A `human` operation is never offered as a tool: a model can fill in any argument. */
  caller: "anyone" | "human";
  readOnly: boolean;
  /** It ends or replaces something that calling it again cannot bring back. */
  destructive: boolean;
  run(input: z.output<Input>, context: OperationContext): z.output<Output> | Promise<z.output<Output>>;
};

export const defineOperation = <Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): Operation<Input, Output> => operation;

export async function callOperation<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  input: unknown,
  context: OperationContext,
): Promise<z.output<Output>> {
  return await operation.run(parseInput(operation.input, input), context);
}

export function parseInput<Input extends z.ZodType>(schema: Input, input: unknown): z.output<Input> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw new FactoryError("input", {
    code: "invalid_input",
    message: parsed.error.issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}`).join("; "),
    hint: "Correct the value and try again.",
  });
}
