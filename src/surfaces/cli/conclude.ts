import type { RunView } from "../../operations/views/run-view.ts";
import { EXIT, EXIT_FOR_STATUS } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { renderChange } from "./render/change.ts";
import { blocks } from "./render/look.ts";
import { renderPlan } from "./render/plan.ts";
import { facts, headline, nextStep, runSummary, whyStopped } from "./render/run.ts";

/** Ends a command that drove a run: shows where the run stands and gives the exit code for that. */
export async function conclude(cli: Invocation, stopped: RunView, { detach = false } = {}): Promise<number> {
  const { attend } = await import("./ui-human.ts");
  const run = detach ? stopped : await attend(cli, stopped);
  const { plan } = run.status === "planned" ? await cli.call("run_plan", { runId: run.id }) : { plan: null };
  // What a change that has not come about would have done is no news.
  const isShown = run.kind === "build" && ["planned", "ready", "needs_approval", "deployed"].includes(run.status);
  const { change } = isShown ? await cli.call("run_change", { runId: run.id }) : { change: null };
  cli.show({ ...run, ...(plan && { plan }), ...(change && { change }) }, (shown, look) => {
    const changed = renderChange(shown.change ?? null, look);
    if (!shown.plan) return blocks(runSummary(shown, look), changed, nextStep(shown, look));
    return blocks(
      renderPlan(shown.plan, look),
      changed,
      headline(shown, look),
      facts(shown, look),
      whyStopped(shown, look),
      nextStep(shown, look),
    );
  });
  // With a cause, it was the machine or the factory that broke off, and not a signal.
  return run.status === "interrupted" && run.cause ? EXIT.unavailable : EXIT_FOR_STATUS[run.status];
}
