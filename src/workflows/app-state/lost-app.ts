import type { Fault } from "../../domain/errors.ts";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import { namesIn } from "../../store/files/disk.ts";
import { openAppRepo } from "../../store/git/app-repo.ts";
import { bytesOf } from "./trees.ts";

/** For a finished build whose app's folder is gone or empty. */
export function lostApp({ id, run }: RunRecord): Fault | undefined {
  const { app, appDir } = run.started;
  const isOver = ["ready", "deployed", "rejected"].includes(run.status);
  if (!isOver || !run.published?.spec || namesIn(appDir).length > 0) return undefined;
  return {
    code: "folder_missing",
    message: `The app ${app} is no longer in ${appDir}.`,
    hint: `Put it back, or let \`workerwright resume ${id}\` write it again from the log. The log does not hold its git history, its secrets or its record of deploys.`,
  };
}

/** Writes the app as the run left it. */
export async function restoreApp(journal: Journal): Promise<void> {
  const { started, published } = journal.run;
  if (!published || !lostApp(journal)) return;
  const repo = await openAppRepo(started.appDir);
  const files = bytesOf(journal, published.tree);
  const message = `Restore the app from run ${journal.id}`;
  await repo.publish(await repo.commit({ ref: "restored", parent: null, files, message }), []);
}
