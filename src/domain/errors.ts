import type { Code } from "./codes/code.ts";

/** A code for programs, a message for people, a hint for the next step. */
export type Fault = { code: Code; message: string; hint: string };

/** Whose problem it is: the caller's input, the work itself, or a model or the environment. */
export type FaultKind = "input" | "failed" | "unavailable";

export class FactoryError extends Error {
  readonly kind: FaultKind;
  readonly code: Code;
  readonly hint: string;

  constructor(kind: FaultKind, fault: Fault & { cause?: unknown }) {
    super(fault.message, { cause: fault.cause });
    this.name = "FactoryError";
    this.kind = kind;
    this.code = fault.code;
    this.hint = fault.hint;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function faultOf(error: unknown): Fault {
  if (error instanceof FactoryError) return { code: error.code, message: error.message, hint: error.hint };
  return {
    code: "internal_error",
    message: messageOf(error),
    hint: "This is a fault in Workerwright. Run the command again with --verbose and report what it prints.",
  };
}
