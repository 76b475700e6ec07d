import type { EarlierVersion } from "../../proof/types.ts";
import { hasAppSpec, readAppSpec } from "../../store/app/spec.ts";
import type { Session } from "../engine/session.ts";
import { liveVersion } from "./live-version.ts";
import { previousSpec } from "./spec-of.ts";
import { layOut, storeFiles } from "./trees.ts";

/**
 * The version whose data an upgrade must keep: the deployed one if there is one, else the last one built. It is laid
 * out in the scratch folder of this name.
 */
export async function earlierVersion(session: Session, folder: string): Promise<EarlierVersion | undefined> {
  const { journal } = session;
  const built = previousSpec(journal);
  if (!built) return undefined;
  const live = await liveVersion(session);
  const first = journal.events.find((event) => event.type === "folder.read");
  const dir = layOut(journal, folder, live ? storeFiles(journal, live.files) : (first?.base ?? {}));
  return { dir, spec: hasAppSpec(dir) ? readAppSpec(dir) : built };
}
