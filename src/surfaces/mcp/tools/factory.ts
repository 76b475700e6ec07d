import { z } from "zod";
import type { Operation } from "../../../operations/define.ts";
import { type OperationName, operations } from "../../../operations/table.ts";
import type { Attendant } from "../attendant.ts";
import { defineTool, type Tool } from "../define-tool.ts";
import { type Adapter, fromOperation, outward, withArguments, without } from "./adapt.ts";
import { closedInProduction } from "./production.ts";
import { advised, briefList, briefTurn } from "./runs.ts";
import { slow } from "./slow-calls.ts";
import { once } from "./starts.ts";

const agentInput = z
  .string()
  .min(1)
  .max(100)
  .describe("Your name, the same in all your answers. The report says when one agent both built and judged");

/** Every operation that anyone may call, and never one that is for a person. */
export function factoryTools(attendant: Attendant, lifetime: AbortSignal): Tool[] {
  const followed = advised(attendant, true);
  // A deploy is asked for on its own, where `dryRun` can show it first.
  const build = [without("deploy"), once, followed];
  const adapters: Partial<Record<OperationName, Adapter[]>> = {
    run_start: build,
    run_start_pasted: build,
    app_change: build,
    run_rewind: [once, followed],
    run_resume: [outward, followed],
    run_wait: [followed],
    run_list: [briefList],
    turn_next: [followed, briefTurn],
    turn_answer: [withArguments({ agent: agentInput })],
    app_verify: [slow(lifetime)],
    eval_run: [without("updateBaseline"), slow(lifetime)],
    deploy_request: [outward, once, followed],
    rollback_request: [outward, once, followed],
    restore_request: [outward, once, followed],
    destroy_request: [outward, once, followed],
    app_tail: [outward, without("follow"), closedInProduction],
    app_query: [outward, closedInProduction],
    app_backup: [outward, slow(lifetime), closedInProduction],
    error_report: [closedInProduction],
  };
  return (Object.entries(operations) as [OperationName, Operation][])
    .filter(([, { caller }]) => caller === "anyone")
    .map(([name, operation]) => {
      const steps = adapters[name] ?? [advised(attendant, false)];
      return defineTool(steps.reduce((definition, adapt) => adapt(definition), fromOperation(name, operation)));
    });
}
