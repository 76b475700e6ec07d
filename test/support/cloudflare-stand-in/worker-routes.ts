import { randomUUID } from "node:crypto";
import {
  type Account,
  type Binding,
  bodyOf,
  type Call,
  found,
  liveVersion,
  queuesReadBy,
  Refusal,
  type Routes,
  type Version,
  type Worker,
} from "./account.ts";
import { deployVersion, readUpload, requireQueueHandler, setBinding } from "./uploads.ts";

const SCRIPT = "/workers/scripts/*";
const ENVIRONMENT = "/workers/services/*/environments/production";
const ZONE = "example.test";

const newWorker = (): Worker => ({
  tag: randomUUID().replaceAll("-", ""),
  versions: [],
  deployments: [],
  deployedFrom: "wrangler",
  workersDev: false,
  versionUrls: false,
  crons: [],
  routes: [],
  domains: [],
});

const withoutValues = (bindings: Binding[] = []): Binding[] =>
  bindings.map((binding) => (binding.type === "secret_text" ? { type: binding.type, name: binding.name } : binding));

const describeVersion = ({ id, annotations, bindings }: Version) => ({
  id,
  annotations,
  metadata: { created_on: "2026-01-01T00:00:00Z", source: "wrangler" },
  resources: { script: { etag: id }, bindings: withoutValues(bindings) },
});

/** `urlOf` gives the loopback address that stands in for a Worker's address on workers.dev. */
export function workerRoutes(account: Account, urlOf: (worker: string) => Promise<string>): Routes {
  const worker = ({ params: [name = ""] }: Call): Worker => found(account.workers.get(name), 10007, "Worker");
  const bindings = (call: Call): Binding[] => withoutValues(liveVersion(worker(call))?.bindings);
  const version = (call: Call, id: string | undefined): Version =>
    found(
      worker(call).versions.find((each) => each.id === id),
      100146,
      "version",
    );
  const subdomain = (call: Call) => ({ enabled: worker(call).workersDev, previews_enabled: worker(call).versionUrls });
  function environment(call: Call) {
    const live = liveVersion(worker(call));
    const { tag, deployedFrom } = worker(call);
    const script = { tag, tags: [], last_deployed_from: deployedFrom, migration_tag: live?.migrationTag };
    return { environment: "production", script: { ...script, compatibility_date: live?.compatibilityDate } };
  }
  const domains = ({ query }: Call) =>
    (account.workers.get(query.get("service") ?? "")?.domains ?? []).map((hostname) => ({ hostname, zone_name: ZONE }));

  return {
    "GET /ai/models/search": ({ query }) =>
      account.models.filter((name) => name.includes(query.get("search") ?? "")).map((name) => ({ name })),
    "GET /workers/subdomain": () => ({ subdomain: found(account.subdomain, 10007, "subdomain") }),
    "GET /workers/services/*": (call) => ({ default_environment: environment(call) }),
    "DELETE /workers/services/*"(call) {
      const [name = ""] = call.params;
      if (queuesReadBy(account, name).length > 0) throw new Refusal(400, 10064, "The Worker consumes a queue.");
      return worker(call) && account.workers.delete(name);
    },
    [`GET ${SCRIPT}/references`]: () => ({
      services: { incoming: account.dependants.map((service) => ({ service })) },
    }),
    "GET /workers/tails/by-consumer/*": () => [],
    "GET /workers/durable_objects/namespaces": () => [],
    [`GET ${ENVIRONMENT}`]: environment,
    [`GET ${ENVIRONMENT}/bindings`]: bindings,
    [`GET ${ENVIRONMENT}/subdomain`]: subdomain,
    [`GET ${ENVIRONMENT}/routes`]: (call) => worker(call).routes.map((pattern) => ({ pattern, zone_name: ZONE })),
    "GET /workers/domains": domains,
    "GET /workers/domains/records": domains,
    "GET /workers/workers/*": async (call) => ({
      subdomain: { ...subdomain(call), url: await urlOf(call.params[0] ?? "") },
    }),
    [`GET ${SCRIPT}/settings`]: (call) => ({ bindings: bindings(call) }),
    async [`PATCH ${SCRIPT}/script-settings`](call) {
      const { observability = worker(call).observability } = await bodyOf<Pick<Worker, "observability">>(call);
      worker(call).observability = observability;
      return {};
    },
    [`GET ${SCRIPT}/secrets`]: (call) => bindings(call).filter(({ type }) => type === "secret_text"),
    async [`PUT ${SCRIPT}/secrets`](call) {
      const secret = await bodyOf<Binding>(call);
      if (liveVersion(worker(call)) !== worker(call).versions.at(-1)) {
        throw new Refusal(400, 10215, "The latest version of the Worker is not the deployed one.");
      }
      setBinding(worker(call), secret);
      return withoutValues([secret])[0];
    },

    async [`POST ${SCRIPT}/assets-upload-session`](call) {
      const { manifest } = await bodyOf<{ manifest: Record<string, { hash: string }> }>(call);
      const jwt = `e30.${Buffer.from(JSON.stringify({ session: randomUUID() })).toString("base64url")}.unsigned`;
      account.manifests.set(jwt, manifest);
      const lacking = [...new Set(Object.values(manifest).map(({ hash }) => hash))].filter(
        (hash) => !account.assets.has(hash),
      );
      return { jwt, buckets: lacking.length > 0 ? [lacking] : [] };
    },
    async "POST /workers/assets/upload"({ request }) {
      for (const [hash, file] of await request.formData()) {
        if (typeof file !== "string")
          account.assets.set(hash, { type: file.type, bytes: Buffer.from(await file.text(), "base64") });
      }
      return { jwt: request.headers.get("authorization")?.replace("Bearer ", "") };
    },

    async [`PUT ${SCRIPT}`]({ params: [name = ""], request }) {
      const uploaded = await readUpload(request, account, name);
      const target = account.workers.get(name) ?? newWorker();
      account.workers.set(name, target);
      target.versions.push(uploaded);
      target.deployedFrom = "wrangler";
      target.observability = uploaded.observability;
      deployVersion(target, uploaded.id);
      return { id: name, tag: target.tag, deployment_id: uploaded.id };
    },
    async [`POST ${SCRIPT}/versions`](call) {
      const uploaded = await readUpload(call.request, account, call.params[0] ?? "");
      worker(call).versions.push(uploaded);
      worker(call).deployedFrom = "wrangler";
      return describeVersion(uploaded);
    },
    [`GET ${SCRIPT}/versions`]: (call) => ({ items: worker(call).versions.toReversed().map(describeVersion) }),
    [`GET ${SCRIPT}/versions/*`]: (call) => describeVersion(version(call, call.params[1])),
    [`GET ${SCRIPT}/deployments`]: (call) => ({ deployments: worker(call).deployments }),
    async [`POST ${SCRIPT}/deployments`](call) {
      const { versions } = await bodyOf<Worker["deployments"][number]>(call);
      const wanted = version(call, versions[0]?.version_id);
      if (wanted.migrationTag !== liveVersion(worker(call))?.migrationTag) {
        throw new Refusal(400, 10210, "A deployment cannot cross a Durable Object migration.");
      }
      requireQueueHandler(wanted, account, call.params[0] ?? "");
      return deployVersion(worker(call), wanted.id);
    },

    async [`POST ${SCRIPT}/subdomain`](call) {
      const { enabled, previews_enabled = enabled } = await bodyOf<{ enabled: boolean; previews_enabled?: boolean }>(
        call,
      );
      Object.assign(worker(call), { workersDev: enabled, versionUrls: previews_enabled });
      return subdomain(call);
    },
    [`GET ${SCRIPT}/schedules`]: (call) => ({ schedules: worker(call).crons.map((cron) => ({ cron })) }),
    async [`PUT ${SCRIPT}/schedules`](call) {
      const schedules = await bodyOf<{ cron: string }[]>(call);
      worker(call).crons = schedules.map(({ cron }) => cron);
      return { schedules };
    },
    // Both lists are replaced whole, as Wrangler asks.
    async [`PUT ${SCRIPT}/routes`](call) {
      const routes = await bodyOf<{ pattern: string }[]>(call);
      worker(call).routes = routes.map(({ pattern }) => pattern);
      return routes;
    },
    [`POST ${SCRIPT}/domains/changeset`]: () => ({ added: [], removed: [], updated: [], conflicting: [] }),
    async [`PUT ${SCRIPT}/domains/records`](call) {
      const { origins } = await bodyOf<{ origins: { hostname: string }[] }>(call);
      worker(call).domains = origins.map(({ hostname }) => hostname);
      return origins;
    },
  };
}
