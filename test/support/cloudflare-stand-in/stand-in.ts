import { emptyAccount, found, liveVersion, Page, Refusal, type Routes } from "./account.ts";
import { dataRoutes } from "./data-routes.ts";
import { createRuntime } from "./runtime.ts";
import { type Server, serve } from "./serve.ts";
import { storageRoutes } from "./storage-routes.ts";
import { openTails } from "./tails.ts";
import { setBinding } from "./uploads.ts";
import { workerRoutes } from "./worker-routes.ts";

export const STAND_IN_ACCOUNT = { id: "0123456789abcdef0123456789abcdef", name: "Stand-in account" };
const TOKEN = "stand-in-token-0123456789";

/** Decides what becomes of a write. `apply` makes it. Return what to answer, or nothing to drop the connection. */
export type Interception = (apply: () => Promise<Response>) => Promise<Response | undefined>;

const failure = (status: number, code: number, message: string): Response =>
  Response.json({ success: false, errors: [{ code, message }], messages: [], result: null }, { status });

/** Wrangler does not retry this status. */
export const refused = async (message = "The stand-in was told to refuse this."): Promise<Response> =>
  failure(400, 10999, message);

async function isWrite(request: Request): Promise<boolean> {
  if (request.method === "GET" || /\/(bulk\/get|tails(\/[\w-]+)?)$/.test(request.url)) return false;
  if (!/\/d1\/.*\/(query|raw)$/.test(request.url)) return true;
  return !/^SELECT [^;]*$/.test(((await request.clone().json()) as { sql: string }).sql);
}

async function answer(routes: Routes, line: string, request: Request): Promise<Response> {
  for (const [pattern, handle] of Object.entries(routes)) {
    const match = new RegExp(`^${pattern.replace(/\*\*?/g, (stars) => (stars === "*" ? "([^/]+)" : "(.+)"))}$`).exec(
      line,
    );
    if (!match) continue;
    try {
      const call = {
        params: match.slice(1).map(decodeURIComponent),
        query: new URL(request.url).searchParams,
        request,
      };
      const result = await handle(call);
      if (result instanceof Response) return result;
      const body = result instanceof Page ? { result: result.items, result_info: result.info } : { result };
      return Response.json({ success: true, errors: [], messages: [], ...body });
    } catch (error) {
      if (error instanceof Refusal) return failure(error.status, error.code, error.message);
      throw error;
    }
  }
  return failure(400, 7003, `The stand-in has no route for ${line}.`);
}

/** Enough of Cloudflare's API for real Wrangler to deploy to. Uploaded Workers run in workerd, on the migrated data. */
export async function startCloudflare() {
  const account = emptyAccount();
  const tails = await openTails(account);
  const runtime = createRuntime(account, tails.send);
  const sites = new Map<string, Promise<Server>>();
  const writes: string[] = [];
  const interceptions: { match: RegExp; intercept: Interception; reads: boolean }[] = [];
  const workerNamed = (name: string) => found(account.workers.get(name), 10007, `Worker as ${name}`);

  async function urlOf(worker: string): Promise<string> {
    const site =
      sites.get(worker) ??
      serve(async (request) =>
        account.workers.get(worker)?.workersDev
          ? runtime.fetch(worker, request)
          : new Response("Nothing here", { status: 404 }),
      );
    sites.set(worker, site);
    return (await site).url;
  }

  const routes: Routes = {
    "GET /accounts": () => [STAND_IN_ACCOUNT],
    "GET /": () => STAND_IN_ACCOUNT,
    ...storageRoutes(account, runtime),
    ...dataRoutes(account, runtime),
    ...tails.routes,
    ...workerRoutes(account, urlOf),
  };

  const api = await serve(async (request) => {
    const path = new URL(request.url).pathname
      .replace("/client/v4", "")
      .replace(`/accounts/${STAND_IN_ACCOUNT.id}`, "");
    const line = `${request.method} ${path || "/"}`;
    const token = request.headers.get("authorization")?.replace("Bearer ", "") ?? "";
    const writing = await isWrite(request);
    if (writing) writes.push(line);
    const isAllowed = token === TOKEN || account.manifests.has(token) || path.startsWith("/signed/");
    if (!isAllowed) return failure(403, 10000, "Authentication error");
    const apply = () => answer(routes, line, request);
    const index = interceptions.findIndex(({ match, reads }) => (writing || reads) && match.test(line));
    return index === -1 ? apply() : interceptions.splice(index, 1)[0]?.intercept(apply);
  });

  return {
    /** Add these to the settings' environment. */
    env: {
      CLOUDFLARE_API_BASE_URL: `${api.url}/client/v4`,
      CLOUDFLARE_API_TOKEN: TOKEN,
      CLOUDFLARE_ACCOUNT_ID: STAND_IN_ACCOUNT.id,
      WORKERWRIGHT_LIVE_CHECK_SECONDS: "1",
    },
    /** Every request so far that could change something, as `POST /d1/database`. */
    writes,
    /** The account's Workers and storage, to read or to arrange. */
    account,
    worker: workerNamed,
    live: (worker: string) => found(liveVersion(workerNamed(worker)), 10007, "live version"),
    fetch: async (worker: string, path: string, init?: RequestInit) => fetch((await urlOf(worker)) + path, init),
    async query(database: string, sql: string): Promise<unknown[]> {
      const { uuid } = found(
        account.databases.find(({ name }) => name === database),
        7404,
        "database",
      );
      return (await runtime.query(uuid, sql)).at(-1)?.results ?? [];
    },
    /** As a person does in Cloudflare's dashboard. */
    setVariable(worker: string, name: string, text: string): void {
      setBinding(workerNamed(worker), { type: "plain_text", name, text });
      workerNamed(worker).deployedFrom = "dash";
    },
    /** Takes over the next write that matches, once. With `reads`, it may be any request. */
    intercept: (match: RegExp, intercept: Interception, { reads = false } = {}): void =>
      void interceptions.push({ match, intercept, reads }),
    tails,
    /** One of the operations in front.js, on the namespace or bucket with this name. */
    data: (store: string, operation: string, input: unknown) =>
      runtime.data(account.namespaces.find(({ title }) => title === store)?.id ?? store, operation, input),
    async close(): Promise<void> {
      await Promise.all([api, ...sites.values()].map(async (server) => (await server).close()));
      tails.close();
      await runtime.close();
    },
  };
}
export type Cloudflare = Awaited<ReturnType<typeof startCloudflare>>;
