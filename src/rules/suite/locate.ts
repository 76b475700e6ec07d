import type { Finding } from "../../domain/finding.ts";
import type { Line, Origin } from "../../domain/suite.ts";

const MOST_CALLERS = 3;

/** Like `helpers.js:4 < votes.js:12`: a line, and the lines that called it. */
export const describeLines = (lines: readonly Line[]): string =>
  [...new Set(lines.map(({ file, line }) => `${file}:${line}`))].slice(0, MOST_CALLERS + 1).join(" < ");

/** Starts each finding with the line that it is about. A helper's fault is told once, however many scenarios use it. */
export function locate(findings: readonly [Finding, Origin | undefined][]): Finding[] {
  const told = new Map<string, string>();
  return findings.flatMap(([finding, origin]) => {
    if (!origin) return [finding];
    const { code, hint, scenario, step } = finding;
    const lines = step === undefined ? undefined : origin.steps[step - 1];
    if (lines) {
      const [fault, place] = [JSON.stringify([lines[0], code, hint]), `${scenario} ${step}`];
      if ((told.get(fault) ?? place) !== place) return [];
      told.set(fault, place);
    }
    return [{ ...finding, message: `${describeLines(lines ?? [origin])}: ${finding.message}` }];
  });
}
