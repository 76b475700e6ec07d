import type { Address, DeployEnv, DeployPlan } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { type Account, accountSubdomain, publishedAddresses, workersDev } from "./account.ts";
import type { Shipment } from "./shipment.ts";

type Addresses = Pick<DeployPlan, "url" | "workersDev" | "routes" | "warnings">;

/** Not `settled`: ours, with no release that passed its check, so workers.dev may be off only as a deploy was cut short. */
type Target = { worker: string; env: DeployEnv; domain: string | undefined; exists: boolean; settled: boolean };

const isDomain = (address: Address): boolean => address.custom_domain === true;

/** The host that an address serves whole, if it does. */
const hostOf = (address: Address): string | undefined =>
  isDomain(address) ? address.pattern : /^(?:https?:\/\/)?\*?([a-z0-9][a-z0-9.-]*)\/\*$/i.exec(address.pattern)?.[1];

async function workersDevUrl(account: Account, worker: string): Promise<string> {
  const subdomain = await accountSubdomain(account);
  if (subdomain) return `https://${worker}.${subdomain}.workers.dev`;
  throw new FactoryError("unavailable", {
    code: "no_subdomain",
    message: `The account ${account.name} has no workers.dev subdomain yet.`,
    hint: "Open Workers & Pages in Cloudflare's dashboard once, which sets one up. Then try again.",
  });
}

function ownUrl(worker: string, addresses: readonly Address[]): string {
  const host = addresses.map(hostOf).find(Boolean);
  if (host) return `https://${host}`;
  throw new FactoryError("failed", {
    code: "no_live_url",
    message: `${worker} would have no address at which to check it: workers.dev is off, and no route covers a whole host.`,
    hint: 'Set "workers_dev": true in wrangler.jsonc, or give the Worker a custom domain.',
  });
}

/**
 * Wrangler leaves a Worker's routes alone when its config has none, and replaces them all when it has any; the same
 * goes for custom domains. It also turns workers.dev back on. So what is there now is carried into the config.
 */
export async function planAddresses(account: Account, target: Target, { site }: Shipment): Promise<Addresses> {
  const { worker, env, domain, exists, settled } = target;
  const configured: Shipment["site"] = env === "production" ? site : { routes: [] };
  const given = domain ? [{ pattern: domain, custom_domain: true }] : [];
  const wanted = {
    ...configured,
    routes: [...given, ...configured.routes.filter(({ pattern }) => pattern !== domain)],
  };
  const current = exists ? await workersDev(account, worker) : {};
  const needsOwn = wanted.routes.length > 0 || (wanted.workersDev ?? current.enabled) === false;
  const published = exists && needsOwn ? await publishedAddresses(account, worker) : [];
  const onWorkersDev = wanted.workersDev ?? (settled || published.length > 0 ? current.enabled : undefined) ?? true;
  const within = (list: readonly Address[], { pattern }: Address): boolean =>
    list.some((each) => each.pattern === pattern);
  const carried = published.filter(
    (address) => !within(wanted.routes, address) && wanted.routes.some((each) => isDomain(each) === isDomain(address)),
  );
  return {
    url: onWorkersDev
      ? (current.url ?? (await workersDevUrl(account, worker)))
      : ownUrl(worker, [...wanted.routes, ...published]),
    workersDev: onWorkersDev,
    routes: [...wanted.routes, ...carried],
    warnings: wanted.routes
      .filter((address) => isDomain(address) && !within(published, address))
      .map(
        ({ pattern }) => `${pattern} will point at this Worker, in place of any DNS record or Worker that it has now.`,
      ),
  };
}
