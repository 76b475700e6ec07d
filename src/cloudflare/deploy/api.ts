import { setTimeout as sleep } from "node:timers/promises";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { HOW_TO_LOG_IN, type Login } from "./login.ts";

/** Asks Cloudflare's API a question; undefined when there is no such thing. */
export type Ask = <Result>(path: string, body?: unknown) => Promise<Result | undefined>;

/** Wrangler changes Workers and resources. Their data goes through here, as a process for each key would take days. */
export type Api = {
  ask: Ask;
  /** The request is repeated after a fault that may pass, so it must be safe to repeat. */
  change(method: "PUT" | "DELETE", path: string, body?: unknown): Promise<unknown>;
  /** Each page of a list that has cursors. `path` has a query already. */
  pages<Item>(path: string): AsyncGenerator<Item[]>;
};

type Envelope = {
  success?: boolean;
  result?: unknown;
  result_info?: { cursor?: string | null; is_truncated?: boolean };
  errors?: { code: number; message: string }[];
};
export type Reply = { status: number; envelope: Envelope; retryAfter?: string | null };

const PAUSES_MS = [250, 1000];
/** Cloudflare blocks a login that is over its rate limit for five minutes. */
const LONGEST_PAUSE_MS = 300_000;
const TIMEOUT_MS = 60_000;
const R2_NOT_ENABLED = 10042;
const SQL_FAILED = 7500;

const mayPass = ({ status }: Reply): boolean => status === 0 || status === 429 || status >= 500;

export const noAnswer = (reason: string): Reply => ({
  status: 0,
  envelope: { errors: [{ code: 0, message: reason }] },
});

/** Tries again after a fault that may pass. Undefined when there is no such thing. */
export async function settled(
  path: string,
  attempt: () => Promise<Reply>,
  signal?: AbortSignal,
): Promise<Envelope | undefined> {
  let reply = await attempt();
  for (const pause of PAUSES_MS) {
    if (!mayPass(reply)) break;
    await sleep(Math.min(Number(reply.retryAfter) * 1000 || pause, LONGEST_PAUSE_MS), undefined, { signal });
    reply = await attempt();
  }
  signal?.throwIfAborted();
  if (reply.envelope.success) return reply.envelope;
  if (reply.status === 404 && reply.envelope.errors?.length) return undefined;
  throw apiFault(path, reply);
}

/** `root` is what every path lies under, such as one account. */
export function createApi({ apiUrl, headers }: Login, root: string, signal?: AbortSignal): Api {
  async function send(method: string, path: string, body: unknown): Promise<Reply> {
    try {
      const response = await fetch(apiUrl + root + path, {
        method,
        headers: { ...headers, "content-type": "application/json" },
        ...(body !== undefined && { body: JSON.stringify(body) }),
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
      });
      const envelope = ((await response.json().catch(() => null)) ?? {}) as Envelope;
      return { status: response.status, envelope, retryAfter: response.headers.get("retry-after") };
    } catch (error) {
      signal?.throwIfAborted();
      // An error of the request's own making would quote its headers, so only the network's reason is kept.
      return noAnswer(error instanceof Error && error.cause ? messageOf(error.cause) : "no answer");
    }
  }
  const call = (method: string, path: string, body?: unknown) =>
    settled(root + path, () => send(method, path, body), signal);

  return {
    ask: async <Result>(path: string, body?: unknown) =>
      (await call(body === undefined ? "GET" : "POST", path, body))?.result as Result | undefined,
    change: async (method, path, body) => (await call(method, path, body))?.result,
    async *pages<Item>(path: string) {
      let cursor: string | null | undefined;
      do {
        const page = await call("GET", cursor ? `${path}&cursor=${encodeURIComponent(cursor)}` : path);
        if (!page) throw gone(path);
        yield page.result as Item[];
        const next = page.result_info?.is_truncated === false ? undefined : page.result_info?.cursor;
        if (next && next === cursor) throw apiFault(path, noAnswer("its list does not end"));
        cursor = next;
      } while (cursor);
    },
  };
}

export function ifRefused(error: unknown): undefined {
  if (error instanceof FactoryError && error.code === "cloudflare_refused") return undefined;
  throw error;
}

export const gone = (path: string): FactoryError =>
  new FactoryError("failed", {
    code: "resource_missing",
    message: `Cloudflare no longer has ${path}.`,
    hint: "See what the account has with `workerwright deploy APP --env ENV --dry-run`.",
  });

function apiFault(path: string, reply: Reply): FactoryError {
  const { errors = [] } = reply.envelope;
  const said = errors.map(({ message }) => message).join("; ") || `status ${reply.status}`;
  if (errors.some(({ code }) => code === R2_NOT_ENABLED)) {
    return new FactoryError("unavailable", {
      code: "r2_not_enabled",
      message: "The app stores files in R2, which is not switched on for this Cloudflare account.",
      hint: "Open R2 in Cloudflare's dashboard and enable it. Then try again.",
    });
  }
  if (mayPass(reply)) {
    return new FactoryError("unavailable", {
      code: "cloudflare_unreachable",
      message: `Cloudflare's API gave no answer for ${path}: ${said}.`,
      hint: "Check the connection, then try again.",
    });
  }
  if (errors.some(({ code }) => code === SQL_FAILED)) {
    return new FactoryError("input", {
      code: "query_failed",
      message: `The database refused the query: ${said}`,
      hint: "Correct the SQL. SELECT sql FROM sqlite_master shows the tables.",
    });
  }
  return new FactoryError("unavailable", {
    code: "cloudflare_refused",
    message: `Cloudflare refused ${path}: ${said}.`,
    hint: `${HOW_TO_LOG_IN} A token must be able to edit Workers and each kind of storage that the app uses.`,
  });
}
