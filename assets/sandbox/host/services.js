// The services behind the app's real bindings. Each is told by its props which binding it serves.
import { WorkerEntrypoint } from "cloudflare:workers";
import { current, currentDatabase, toBase64 } from "./current.js";

const MAX_MESSAGE_BYTES = 128_000;
const MAX_BATCH_BYTES = 256_000;
const MAX_BATCH_MESSAGES = 100;
const MAX_DELAY_SECONDS = 86_400;
const BODYLESS_STATUSES = [101, 204, 205, 304];

async function askOutside(env, operation, input) {
  const init = { method: "POST", body: JSON.stringify(input) };
  const response = await env.SANDBOX_OUTSIDE.fetch(`http://outside/${operation}`, init);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).result;
}

let answered = 0;

export class Database extends WorkerEntrypoint {
  async fetch(request) {
    const { binding } = this.ctx.props;
    const queries = await request.json();
    const format = new URL(request.url).searchParams.get("resultsFormat");
    const answer = await currentDatabase(this.env).answer(queries, format, current.dropWrites !== binding);
    // There are no replicas, so a session's bookmark only has to sort after the ones before it.
    const bookmark = (++answered).toString(16).padStart(16, "0");
    return new Response(answer, { headers: { "x-cf-d1-session-commit-token": bookmark } });
  }
}

/** KV and R2. A dropped write goes to a store that nothing reads. */
export class BlobStore extends WorkerEntrypoint {
  fetch(request) {
    const { binding, namespace } = this.ctx.props;
    const dropped = current.dropWrites === binding && ["PUT", "DELETE"].includes(request.method);
    const name = dropped ? "dropped" : binding;
    return this.env[namespace].getByName(name).fetch(request, { cf: { miniflare: { name } } });
  }
}

function queueRefusal(messages) {
  const sizes = messages.map(({ body }) => Uint8Array.fromBase64(body).length);
  if (sizes.some((size) => size > MAX_MESSAGE_BYTES)) return `a queue message holds at most ${MAX_MESSAGE_BYTES} bytes`;
  if (messages.length > MAX_BATCH_MESSAGES || sizes.reduce((sum, size) => sum + size, 0) > MAX_BATCH_BYTES) {
    return `a batch holds at most ${MAX_BATCH_MESSAGES} messages and ${MAX_BATCH_BYTES} bytes`;
  }
  if (messages.some(({ delaySecs = 0 }) => delaySecs < 0 || delaySecs > MAX_DELAY_SECONDS)) {
    return `delaySeconds must be from 0 to ${MAX_DELAY_SECONDS}`;
  }
}

export class QueueProducer extends WorkerEntrypoint {
  async fetch(request) {
    const { binding } = this.ctx.props;
    const metrics = { backlogCount: 0, backlogBytes: 0, oldestMessageTimestamp: 0 };
    if (request.method === "GET") return Response.json(metrics);
    const delay = request.headers.get("x-msg-delay-secs");
    const sent = request.url.endsWith("/batch")
      ? (await request.json()).messages
      : [{ body: toBase64(await request.arrayBuffer()), contentType: request.headers.get("x-msg-fmt") ?? undefined }];
    const messages = sent.map((message) => ({ ...(delay !== null && { delaySecs: Number(delay) }), ...message }));
    const refusal = queueRefusal(messages);
    if (refusal) {
      const statusText = `Production limit: ${refusal}`;
      const headers = { "cf-queues-error-cause": statusText, "cf-queues-error-code": "10204" };
      return new Response(null, { status: 413, statusText, headers });
    }
    if (current.dropWrites !== binding) await askOutside(this.env, "enqueue", { binding, messages });
    return Response.json({ metadata: { metrics } });
  }
}

/** All of the app's network. It has no `connect` handler, so TCP is refused. */
export class Outbound extends WorkerEntrypoint {
  async fetch(request) {
    const { method, url } = request;
    const call = {
      method,
      url,
      headers: Object.fromEntries(request.headers),
      body: toBase64(await request.arrayBuffer()),
    };
    const { fail, status, headers, body } = await askOutside(this.env, "outbound", call);
    if (fail) return new Response(null, { status: 502, headers: { "x-sandbox-failure": fail } });
    return new Response(BODYLESS_STATUSES.includes(status) ? null : Uint8Array.fromBase64(body), { status, headers });
  }
}

/** The Cache API as it is on workers.dev: it accepts everything and keeps nothing. */
export class EmptyCache extends WorkerEntrypoint {
  async fetch(request) {
    if (request.method === "GET") return new Response(null, { status: 504, headers: { "cf-cache-status": "MISS" } });
    await request.arrayBuffer();
    return new Response(null, { status: request.method === "PUT" ? 204 : 404 });
  }
}
