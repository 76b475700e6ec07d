import type { z } from "zod";
import type { Fault } from "./errors.ts";

/** What a gate returns. The optional fields let code route the finding without reading its message. */
export type Finding = Fault & {
  file?: string;
  route?: string;
  scenario?: string;
  /** Of that scenario, from 1. */
  step?: number;
  probe?: string;
  requirements?: string[];
};

export function schemaFindings(error: z.ZodError, within = ""): Finding[] {
  return error.issues.map((issue) => ({
    code: "schema_invalid",
    message: `${[within, ...issue.path.map(String)].filter(Boolean).join(".") || "input"}: ${issue.message}`,
    hint: "Correct this value and send it again.",
  }));
}

export const describeFindings = (findings: readonly Finding[]): string =>
  findings.map(({ code, message, hint }) => `- [${code}] ${message}\n  ${hint}`).join("\n");
