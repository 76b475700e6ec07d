import { setTimeout as sleep } from "node:timers/promises";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { HOW_TO_LOG_IN, type Login } from "./login.ts";

/** Asks Cloudflare's API a question; undefined when there is no such thing. Every change goes through Wrangler. */
export type Ask = <Result>(path: string, body?: unknown) => Promise<Result | undefined>;

type Envelope = { success?: boolean; result?: unknown; errors?: { code: number; message: string }[] };
type Reply = { status: number; envelope: Envelope };

const PAUSES_MS = [250, 1000];
const TIMEOUT_MS = 30_000;
const R2_NOT_ENABLED = 10042;

export function createAsk({ apiUrl, headers }: Login, signal?: AbortSignal): Ask {
  async function send(path: string, body: unknown): Promise<Reply> {
    try {
      const response = await fetch(apiUrl + path, {
        headers: { ...headers, "content-type": "application/json" },
        ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
        signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
      });
      return { status: response.status, envelope: ((await response.json().catch(() => null)) ?? {}) as Envelope };
    } catch (error) {
      signal?.throwIfAborted();
      // An error of the request's own making would quote its headers, so only the network's reason is kept.
      const reason = error instanceof Error && error.cause ? messageOf(error.cause) : "no answer";
      return { status: 0, envelope: { errors: [{ code: 0, message: reason }] } };
    }
  }

  return async <Result>(path: string, body?: unknown) => {
    let reply = await send(path, body);
    for (const pause of PAUSES_MS) {
      if (!mayPass(reply)) break;
      await sleep(pause, undefined, { signal });
      reply = await send(path, body);
    }
    if (reply.envelope.success) return reply.envelope.result as Result;
    if (reply.status === 404 && reply.envelope.errors?.length) return undefined;
    throw apiFault(path, reply);
  };
}

const mayPass = ({ status }: Reply): boolean => status === 0 || status === 429 || status >= 500;

function apiFault(path: string, reply: Reply): FactoryError {
  if (reply.envelope.errors?.some(({ code }) => code === R2_NOT_ENABLED)) {
    return new FactoryError("unavailable", {
      code: "r2_not_enabled",
      message: "The app stores files in R2, which is not switched on for this Cloudflare account.",
      hint: "Open R2 in Cloudflare's dashboard and enable it. Then try again.",
    });
  }
  const said = reply.envelope.errors?.map(({ message }) => message).join("; ") || `status ${reply.status}`;
  return new FactoryError(
    "unavailable",
    mayPass(reply)
      ? {
          code: "cloudflare_unreachable",
          message: `Cloudflare's API gave no answer for ${path}: ${said}.`,
          hint: "Check the connection, then try again.",
        }
      : {
          code: "cloudflare_refused",
          message: `Cloudflare refused to show ${path}: ${said}.`,
          hint: `${HOW_TO_LOG_IN} A token must be able to edit Workers and each kind of storage that the app uses.`,
        },
  );
}
