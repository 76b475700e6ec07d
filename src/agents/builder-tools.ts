import { z } from "zod";
import type { Blocker } from "../domain/events.ts";
import type { Finding } from "../domain/finding.ts";
import type { Proof } from "../domain/proof.ts";
import type { Trial } from "../proof/types.ts";
import { describeSome } from "./submit-tool.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

const FAILURES_IN_FULL = 5;

/** What a builder's tools may ask of the factory. */
export type Workbench = {
  check(): Promise<{ proof: Proof; repeated: boolean }>;
  trial(): Promise<Trial>;
  /** Returns why the claim is refused, or nothing when it stands. */
  claim(receipts: string[], turn: number): Finding[];
  block(blocker: Blocker): void;
};

/** Scenarios tend to fail together, for one cause. A few in full say more than all of them would. */
export function describeFailures(findings: readonly Finding[]): string {
  const extra = findings.filter(({ scenario }) => scenario).slice(FAILURES_IN_FULL);
  const shown = describeSome(findings.filter((finding) => !extra.includes(finding)));
  const names = new Set(extra.map(({ code, scenario }) => `${scenario} (${code})`));
  return extra.length > 0 ? `${shown}\nAlso failing: ${[...names].join(", ")}.` : shown;
}

function checkResult({ findings, scenarios }: Proof, repeated: boolean): ToolResult {
  const passed = scenarios.filter(({ status }) => status === "passed").length;
  if (findings.length === 0) {
    return { verdict: "passed", text: `The check passed, with ${passed} scenarios. Its receipt is: check.` };
  }
  const text = `The check failed; ${passed} of ${scenarios.length} scenarios pass.\n${describeFailures(findings)}`;
  return { verdict: "failed", text, done: repeated };
}

export function builderTools(bench: Workbench): AgentTool[] {
  const answer = (text: string): ToolResult => ({ verdict: "ok", text });
  return [
    agentTool({
      name: "check",
      description: "Run the gate: compiler, lints, your due scenarios and security probes.",
      input: z.object({}),
      async run() {
        const { proof, repeated } = await bench.check();
        return checkResult(proof, repeated);
      },
    }),
    agentTool({
      name: "request",
      description:
        "Send one request to your own copy of the app. {{secret.NAME}} is filled in. A write resets its storage.",
      input: z.strictObject({
        method: z.string(),
        path: z.string().startsWith("/"),
        headers: z
          .array(z.string().regex(/^[\w-]+:/))
          .optional()
          .describe('Like "content-type: application/json"'),
        body: z.string().optional(),
      }),
      async run({ headers = [], ...request }) {
        const pairs = headers.map((line) => [
          line.slice(0, line.indexOf(":")),
          line.slice(line.indexOf(":") + 1).trim(),
        ]);
        return answer(await (await bench.trial()).request({ ...request, headers: Object.fromEntries(pairs) }));
      },
    }),
    agentTool({
      name: "query",
      description: "Run a read-only SQL query on that copy's database.",
      input: z.strictObject({ sql: z.string() }),
      run: async ({ sql }) => answer(await (await bench.trial()).query(sql)),
    }),
    agentTool({
      name: "finish",
      description: "Hand in the task, after a check that passed since your last write.",
      input: z.strictObject({
        receipts: z.array(z.string()).default([]).describe("check, for the check that passed"),
      }),
      run({ receipts }, turn) {
        const findings = bench.claim(receipts, turn);
        if (findings.length === 0) return { verdict: "ok", text: "Handed in.", done: true };
        return { verdict: "refused", text: `The claim is refused.\n${describeSome(findings)}` };
      },
    }),
    agentTool({
      name: "report_blocker",
      description: "Stop and say what is in your way. Your files are kept.",
      input: z.strictObject({
        kind: z.enum(["scenario_wrong", "need_blueprint_change", "probe_wrong", "bug_elsewhere", "cannot_finish"]),
        reason: z.string().trim().min(1),
        target: z.string().optional().describe("The scenario's id, or for bug_elsewhere the file's path"),
      }),
      run(blocker) {
        bench.block(blocker);
        return { verdict: "ok", text: "Reported.", done: true };
      },
    }),
  ];
}
