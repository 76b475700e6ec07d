import { readHandEdits } from "../app-state/hand-edits.ts";
import type { Session } from "../engine/session.ts";
import { finishPublishing } from "./publish.ts";

/** The vision was read before the run was made, so that a bad one costs nothing. What is left is the app's folder. */
export async function intake(session: Session): Promise<void> {
  await finishPublishing(session);
  await readHandEdits(session);
}
