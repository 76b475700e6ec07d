import { FactoryError } from "../../domain/errors.ts";
import { modeOf } from "../../domain/mode.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import { changeMessage } from "../../store/git/history.ts";
import { pathNow } from "../../store/log/moved.ts";
import { rewriteVision } from "../../store/vision/owners-copy.ts";
import { codeOf, commitIfChanged, currentApp } from "../app-state/branch.ts";
import { lastSeen, readHandEdits, withLineRecord } from "../app-state/hand-edits.ts";
import { previousSpec } from "../app-state/spec-of.ts";
import { storeFiles } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import { candidate, roundOf } from "./release.ts";

async function writeFolder(
  { journal, repo }: Session,
  commit: string,
  replacing: string[],
  spec?: AppSpec,
): Promise<void> {
  await repo.publish(commit, replacing);
  const tree: Tree = storeFiles(journal, await repo.readCommit(commit));
  journal.append({ type: "app.published", commit, tree, ...(spec && { spec: journal.putJson(spec) }) });
}

function moveFolderTo(session: Session, commit: string, spec?: AppSpec): Promise<void> {
  const replacing = Object.keys(lastSeen(session.journal.run)?.tree ?? {});
  session.journal.append({ type: "app.publishing", commit, replacing });
  return writeFolder(session, commit, replacing, spec);
}

/** A folder that a crash left half written would look like hand edits, so it is finished before it is read. */
export async function finishPublishing(session: Session): Promise<void> {
  const { journal, repo } = session;
  const { publishing } = journal.run;
  if (!publishing || !(await repo.has(publishing.commit))) return;
  const [before, after] = [
    lastSeen(journal.run)?.tree ?? {},
    storeFiles(journal, await repo.readCommit(publishing.commit)),
  ];
  const edited = Object.entries(storeFiles(journal, await repo.readWorkTree()))
    .filter(([path, blob]) => (path in before || path in after) && blob !== before[path] && blob !== after[path])
    .map(([path]) => path);
  if (edited.length > 0) {
    throw new FactoryError("failed", {
      code: "hand_edit_clash",
      message: `The run broke off while it was writing the app's folder, and ${edited.join(", ")} has changed since.`,
      hint: "Move what you changed out of the folder, resume, then make the change again.",
    });
  }
  await writeFolder(session, publishing.commit, publishing.replacing);
}

function releaseMessage({ journal }: Session): string {
  const { sorted, folder } = journal.run;
  if (modeOf(journal) !== "change" || !folder?.commit) return "Release with its spec and scenarios";
  return changeMessage({
    runId: journal.id,
    summary: sorted?.summary ?? "Build the edited vision",
    before: folder.commit,
  });
}

/** Comes before the app's folder is written: a run that has published is over, and would not come back for it. */
function saveVision({ journal }: Session, { vision }: AppSpec): void {
  const { asked, started } = journal.run;
  const file = journal.run.vision?.ownersFile;
  if (!file && !asked) return;
  if (asked && vision.digest === previousSpec(journal)?.vision.digest) return;
  const updated =
    file !== undefined && rewriteVision(pathNow(journal.dir, started, file.path), journal.text(file.text), vision.text);
  journal.append({ type: "vision.saved", updated });
}

/** Puts the proven app in its folder, unless a person has edited that since: then the gate must look again. */
export async function publish(session: Session): Promise<void> {
  const { run } = session.journal;
  const release = run.releases.at(-1);
  if (release?.round !== roundOf(run)) return;
  await readHandEdits(session);
  const { spec, tree, digest } = candidate(session);
  if (digest !== release.digest) return;
  const recorded = withLineRecord(session.journal, tree);
  const commit = await commitIfChanged(session, recorded, releaseMessage(session));
  saveVision(session, spec);
  await moveFolderTo(session, commit, spec);
}

/** A first build that is stuck leaves its accepted work in the folder, for a person to read and mend. */
export async function showUnfinished(session: Session): Promise<void> {
  const { run } = session.journal;
  if (modeOf(session.journal) !== "new" || run.started.rewoundFrom || !run.scaffolded) return;
  await readHandEdits(session);
  const recorded = withLineRecord(session.journal, codeOf(session, currentApp(session).tree));
  await moveFolderTo(
    session,
    await commitIfChanged(session, recorded, "Show the accepted work of an unfinished build"),
  );
}
