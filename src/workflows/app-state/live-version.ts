import { readShipment, type Shipment } from "../../cloudflare/deploy/shipment.ts";
import { deployedCommit } from "../../cloudflare/deploy/state.ts";
import type { Session } from "../engine/session.ts";

/** The app as it is deployed, which may be several builds ago. Undefined too where a shallow clone lacks that commit. */
export async function liveVersion({ journal, onCommand }: Session): Promise<Shipment | undefined> {
  const { appDir } = journal.run.started;
  const commit = deployedCommit(appDir);
  return commit ? readShipment(appDir, commit, onCommand) : undefined;
}
