import type { AppConfig } from "../../cloudflare/config.ts";
import { consumes } from "../../cloudflare/deploy/account.ts";
import { consumedQueues } from "../../cloudflare/deploy/environment-config.ts";
import { readEnvironment } from "../../cloudflare/deploy/state.ts";
import type { ActiveRound } from "./context.ts";
import { write } from "./write.ts";

/**
 * Takes the Worker off each of the app's queues that `config` does not consume. Wrangler only ever adds consumers, and
 * Cloudflare refuses code with no queue handler, and a deletion, while one is attached.
 */
export async function detachConsumers(active: ActiveRound, config?: AppConfig): Promise<void> {
  const { account, plan, place } = active;
  const kept = config ? consumedQueues(config, plan.env) : [];
  for (const { kind, name } of readEnvironment(place).resources) {
    if (kind !== "queue" || kept.includes(name) || !(await consumes(account, plan.worker, name))) continue;
    await write(active, {
      step: `detach queue ${name}`,
      call: { args: ["queues", "consumer", "remove", name, plan.worker], config: {} },
      isMade: async () => !(await consumes(account, plan.worker, name)),
    });
  }
}
