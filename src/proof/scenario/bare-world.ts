import { bySection } from "../../bindings/table.ts";
import type { World } from "../../cloudflare/sandbox/types.ts";

/** A world of which only the address is known: it shows no storage and no log, and has nothing to drive. */
export function bareWorld(url: string, wait: (ms: number) => Promise<void>): World {
  const nothing = async (): Promise<void> => {};
  return {
    url,
    now: Date.now,
    advance: wait,
    withSlowStorage: (work) => work(),
    logs: async () => [],
    activity: async () => [],
    hinder: nothing,
    query: async () => [],
    dump: async () => bySection(() => ({})),
    dumpMigrated: async () => bySection(() => ({})),
    newObjectTables: async () => ({}),
    hibernate: async () => false,
    cron: nothing,
    settle: nothing,
    restart: nothing,
    upgrade: nothing,
    put: nothing,
    snapshot: nothing,
    reset: nothing,
    abandon: nothing,
    close: nothing,
  };
}
