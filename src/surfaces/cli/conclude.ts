import type { RunView } from "../../operations/views/run-view.ts";
import { EXIT, EXIT_FOR_STATUS } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { blocks } from "./render/look.ts";
import { renderPlan } from "./render/plan.ts";
import { facts, headline, nextStep, renderRun } from "./render/run.ts";

/** Ends a command that drove a run: shows where the run stands and gives the exit code for that. */
export async function conclude(cli: Invocation, stopped: RunView, { detach = false } = {}): Promise<number> {
  const { attend } = await import("./ui-human.ts");
  const run = detach ? stopped : await attend(cli, stopped);
  const { plan } = run.status === "planned" ? await cli.call("run_plan", { runId: run.id }) : { plan: null };
  if (plan) {
    cli.show({ ...run, plan }, (shown, look) =>
      blocks(renderPlan(shown.plan, look), headline(shown, look), facts(shown, look), nextStep(shown, look)),
    );
  } else {
    cli.show(run, renderRun);
  }
  // With a cause, it was the machine or the factory that broke off, and not a signal.
  return run.status === "interrupted" && run.cause ? EXIT.unavailable : EXIT_FOR_STATUS[run.status];
}
