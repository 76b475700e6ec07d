import type { Fault } from "../../domain/errors.ts";
import { modeOf } from "../../domain/mode.ts";
import { commitCode, currentApp } from "../app-state/branch.ts";
import { readHandEdits } from "../app-state/hand-edits.ts";
import { layOut } from "../app-state/trees.ts";
import { enter, type Session, stop } from "../engine/session.ts";

/** Boots the generated app before anyone is paid to build on it. */
export async function scaffold(session: Session): Promise<void> {
  const { journal, prover } = session;
  if (journal.run.scaffolded || modeOf(journal) === "recheck") return;
  enter(session, "scaffold");
  // A run that waited for an answer goes on past its intake, and the folder may have been cloned anew meanwhile.
  await readHandEdits(session);
  const { spec, tree } = currentApp(session);
  // An existing app may not compile against its new blueprint until the tasks are done: their gates judge that.
  const findings =
    modeOf(journal) !== "new"
      ? []
      : await prover.boots({ dir: layOut(journal, "scaffold", tree), spec, seed: journal.run.started.seed });
  journal.append({ type: "gate.ran", gate: "scaffold", task: "scaffold", attempt: 1, findings });
  if (findings.length > 0) {
    const cause: Fault = {
      code: "scaffold_failed",
      message: "The scaffold generated from the blueprint does not start.",
      hint: "This is a fault in Workerwright, not in your vision. Report it with the findings.",
    };
    stop(session, "stuck", cause, findings);
    return;
  }
  const commit = await commitCode(session, tree, "Generate the scaffold from the blueprint");
  journal.append({ type: "scaffold.proven", commit });
}
