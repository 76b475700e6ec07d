import type { Settings } from "../../domain/settings.ts";
import { ownOrigins } from "./access.ts";
import { openApi } from "./api.ts";
import { type GuardedServer, startGuardedServer } from "./guarded-server.ts";
import { type PendingPrompts, pendingPrompts } from "./prompts.ts";

/** Its `link` can approve a deploy, and so is for the person's terminal alone. */
export type Dashboard = Omit<GuardedServer, "close"> & { prompts: PendingPrompts; close(): Promise<void> };

export async function startDashboard({ settings, port }: { settings: Settings; port?: number }): Promise<Dashboard> {
  const prompts = pendingPrompts();
  const api = openApi(settings, prompts, () => ownOrigins(Number(new URL(server.origin).port)));
  const site = {
    name: "The dashboard",
    command: "ui",
    index: "index.html",
    handlers: api.handlers,
    showsPreviews: true,
  };
  const server: GuardedServer = await startGuardedServer(settings, site, port);
  return {
    ...server,
    prompts,
    async close() {
      await api.close();
      server.close();
    },
  };
}
