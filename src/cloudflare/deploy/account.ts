import { resourceTypeOf } from "../../bindings/table.ts";
import type { Address, DeployPlan, Resource } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { type Api, type Ask, createApi, ifRefused } from "./api.ts";
import { type Caller, type Login, logIn } from "./login.ts";

export type Account = DeployPlan["account"] & Api & { login: Login };

type Named = DeployPlan["account"];
type Script = { tag: string; migration_tag?: string };
type Deployment = { id: string; created_on: string; versions: { version_id: string; percentage: number }[] };

async function onlyAccount(ask: Ask): Promise<Named> {
  const accounts = (await ask<Named[]>("/accounts?per_page=50")) ?? [];
  const [first] = accounts;
  if (first && accounts.length === 1) return first;
  const listed = accounts.map(({ id, name }) => `${name} (${id})`).join(", ");
  throw new FactoryError("unavailable", {
    code: "account_unclear",
    message: first ? `Your login reaches several Cloudflare accounts: ${listed}.` : "Your login lists no account.",
    hint: "Set CLOUDFLARE_ACCOUNT_ID to the one to deploy to.",
  });
}

/** A token may be allowed to deploy and not to read the account's name. */
async function namedAccount(ask: Ask, id: string): Promise<Named> {
  const found = await ask<Named>(`/accounts/${encodeURIComponent(id)}`).catch(ifRefused);
  return { id, name: found?.name ?? id };
}

/** The account in CLOUDFLARE_ACCOUNT_ID, or else `usual`, or else the only one that the login has. */
export async function openAccount(caller: Caller, folder: string, usual?: string): Promise<Account> {
  const login = await logIn(caller, folder);
  const { ask } = createApi(login, "", caller.signal);
  const chosen = caller.settings.env.CLOUDFLARE_ACCOUNT_ID?.trim() || usual;
  const { id, name } = await (chosen ? namedAccount(ask, chosen) : onlyAccount(ask));
  return { id, name, login, ...createApi(login, `/accounts/${encodeURIComponent(id)}`, caller.signal) };
}

/** For `doctor`. The subdomain is asked for because that needs a permission which every deploy needs. */
export async function describeLogin(caller: Caller): Promise<string> {
  const account = await openAccount(caller, caller.settings.cwd);
  const subdomain = await accountSubdomain(account);
  return `${account.name}, ${subdomain ? `on ${subdomain}.workers.dev` : "with no workers.dev subdomain yet"}`;
}

const scriptPath = (worker: string): string => `/workers/scripts/${encodeURIComponent(worker)}`;

export async function findScript({ ask }: Account, worker: string): Promise<Script | undefined> {
  const path = `/workers/services/${encodeURIComponent(worker)}`;
  return (
    (await ask<{ default_environment: { script?: Script | null } }>(path))?.default_environment.script ?? undefined
  );
}

/** The id of the resource, if the account has it. A database or namespace that comes with an id is sought by that. */
export async function findResource(account: Account, resource: Resource): Promise<string | undefined> {
  if (resource.kind === "worker") return (await findScript(account, resource.name))?.tag;
  return resourceTypeOf(resource.kind).find(account.ask, resource);
}

/** The latest deployment, and the version that takes most of its traffic. */
export async function findLive(
  { ask }: Account,
  worker: string,
): Promise<{ deployment: string; version: string } | undefined> {
  const listed = await ask<{ deployments: Deployment[] }>(`${scriptPath(worker)}/deployments`);
  const latest = listed?.deployments.toSorted((a, b) => Date.parse(b.created_on) - Date.parse(a.created_on))[0];
  const version = latest?.versions.toSorted((a, b) => b.percentage - a.percentage)[0];
  return latest && version && { deployment: latest.id, version: version.version_id };
}

export async function versionTag({ ask }: Account, worker: string, version: string): Promise<string | undefined> {
  const found = await ask<{ annotations?: Record<string, string> }>(`${scriptPath(worker)}/versions/${version}`);
  return found?.annotations?.["workers/tag"];
}

export async function newestVersion({ ask }: Account, worker: string): Promise<string | undefined> {
  return (await ask<{ items: { id: string }[] }>(`${scriptPath(worker)}/versions`))?.items[0]?.id;
}

export async function consumes({ ask }: Account, worker: string, queue: string): Promise<boolean> {
  type Listed = { queue_name: string; consumers?: { script?: string; script_name?: string; service?: string }[] };
  const listed = await ask<Listed[]>(`/queues?name=${encodeURIComponent(queue)}`);
  const consumers = listed?.find(({ queue_name }) => queue_name === queue)?.consumers ?? [];
  return consumers.some(({ script, script_name, service }) => [script, script_name, service].includes(worker));
}

/** A login may be allowed to deploy and not to read the catalog. The model then counts as offered. */
export async function offersModel({ ask }: Account, model: string): Promise<boolean> {
  const found = await ask<{ name: string }[]>(`/ai/models/search?search=${encodeURIComponent(model)}`).catch(ifRefused);
  return found?.some(({ name }) => name === model) ?? true;
}

/** The other Workers that call this one or use its Durable Objects. A login may not be allowed to ask. */
export async function dependants({ ask }: Account, worker: string): Promise<string[]> {
  type References = { services?: { incoming: { service: string }[] }; durable_objects?: { service: string }[] };
  const found = await ask<References>(`${scriptPath(worker)}/references`).catch(ifRefused);
  const names = [...(found?.services?.incoming ?? []), ...(found?.durable_objects ?? [])].map(({ service }) => service);
  return [...new Set(names)].filter((name) => name !== worker);
}

export const secretNames = async ({ ask }: Account, worker: string): Promise<string[]> =>
  ((await ask<{ name: string }[]>(`${scriptPath(worker)}/secrets`)) ?? []).map(({ name }) => name);

export async function appliedMigrations({ ask }: Account, database: string): Promise<string[]> {
  const names = async (sql: string): Promise<string[]> => {
    const answer = await ask<{ results: { name: string }[] }[]>(`/d1/database/${database}/query`, { sql });
    return answer?.[0]?.results.map(({ name }) => name) ?? [];
  };
  const tables = await names("SELECT name FROM sqlite_master WHERE name = 'd1_migrations'");
  return tables.length > 0 ? names("SELECT name FROM d1_migrations ORDER BY id") : [];
}

export const currentBookmark = async ({ ask }: Account, database: string): Promise<string | undefined> =>
  (await ask<{ bookmark: string }>(`/d1/database/${database}/time_travel/bookmark`))?.bookmark;

export const accountSubdomain = async ({ ask }: Account): Promise<string | undefined> =>
  (await ask<{ subdomain: string }>("/workers/subdomain"))?.subdomain;

/** Whether the Worker answers on workers.dev, and where. Wrangler prints the address from this same answer. */
export async function workersDev({ ask }: Account, worker: string): Promise<{ enabled?: boolean; url?: string }> {
  const path = `/workers/workers/${encodeURIComponent(worker)}`;
  return (await ask<{ subdomain: { enabled?: boolean; url?: string } }>(path))?.subdomain ?? {};
}

export async function publishedAddresses({ ask }: Account, worker: string): Promise<Address[]> {
  const name = encodeURIComponent(worker);
  const [routes = [], domains = []] = await Promise.all([
    ask<{ pattern: string; zone_name: string }[]>(
      `/workers/services/${name}/environments/production/routes?show_zonename=true`,
    ),
    ask<{ hostname: string; zone_name: string }[]>(`/workers/domains?service=${name}`),
  ]);
  return [
    ...domains.map(({ hostname, zone_name }) => ({ pattern: hostname, zone_name, custom_domain: true })),
    ...routes.map(({ pattern, zone_name }) => ({ pattern, zone_name })),
  ];
}
