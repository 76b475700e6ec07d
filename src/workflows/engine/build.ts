import type { RequestContext } from "@mastra/core/request-context";
import { type AnyWorkflow, createWorkflow } from "@mastra/core/workflows";
import type { Run } from "../../domain/run.ts";
import { pictureBefore } from "../change/pictures.ts";
import { confirmRepair } from "../change/reproduce.ts";
import { sort } from "../change/sort.ts";
import { architecture } from "../stages/architecture.ts";
import { intake } from "../stages/intake.ts";
import { consult, plan } from "../stages/plan.ts";
import { publish } from "../stages/publish.ts";
import { examine, prove } from "../stages/release.ts";
import { repair } from "../stages/repair.ts";
import { scaffold } from "../stages/scaffold.ts";
import { scenarios } from "../stages/scenarios.ts";
import { tasks } from "../stages/tasks.ts";
import { walk } from "../stages/walk.ts";
import { runRef, sessionIn, stage } from "./steps.ts";

const io = { inputSchema: runRef, outputSchema: runRef };

export const isBuilt = (run: Run): boolean => run.published?.spec !== undefined;

/** A loop ends when the log shows its result, or when a step has stopped the run: the budgets see to one of them. */
const until =
  (done: (run: Run) => boolean) =>
  async ({ requestContext }: { requestContext: RequestContext }): Promise<boolean> => {
    const { outcome, journal } = sessionIn(requestContext);
    return outcome !== undefined || done(journal.run);
  };

/** Mastra runs a nested workflow as a step, but its types do not allow that in a loop. */
const asStep = (workflow: AnyWorkflow) => workflow as unknown as ReturnType<typeof stage>;

export function createBuildWorkflow() {
  const design = createWorkflow({ id: "design", ...io })
    .then(stage("plan", plan))
    .then(stage("consult", consult))
    .then(stage("architecture", architecture))
    .commit();
  const release = createWorkflow({ id: "release", ...io })
    .then(stage("repair", repair))
    .then(stage("prove", prove))
    .then(stage("examine", examine))
    .then(stage("publish", publish))
    .commit();
  return createWorkflow({ id: "build", description: "From a vision to a proven Worker", ...io })
    .then(stage("intake", intake))
    .then(stage("sort", sort))
    .dountil(
      asStep(design),
      until((run) => run.blueprint !== undefined),
    )
    .then(stage("scaffold", scaffold))
    .then(stage("scenarios", scenarios))
    .then(stage("tasks", tasks))
    .then(stage("walk", walk))
    .then(stage("confirm", confirmRepair))
    .then(stage("picture", pictureBefore))
    .dountil(asStep(release), until(isBuilt))
    .commit();
}
