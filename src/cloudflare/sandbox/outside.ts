import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import mime from "mime";
import type { ServiceMocks } from "../../bindings/sandbox-parts.ts";
import { messageOf } from "../../domain/errors.ts";
import type { SentMessage } from "./queues.ts";
import type { OutboundCall, WorldOptions } from "./types.ts";

type StandInCall = { binding: string; method: string; args: unknown[] };

/** What the code inside workerd may ask of this process. */
export type Outside = Pick<WorldOptions, "outbound" | keyof ServiceMocks> & {
  standIn(call: StandInCall): unknown;
  asset(path: string): Uint8Array | undefined;
  enqueue(binding: string, messages: SentMessage[]): void;
  wake(): void;
};

function pathOf(request: IncomingMessage): string {
  try {
    return decodeURIComponent(new URL(request.url ?? "/", "http://outside").pathname);
  } catch {
    return "";
  }
}

/** As Cloudflare serves static assets with `html_handling: "none"`: by exact path, to GET and HEAD. */
function serveAsset(outside: Outside, request: IncomingMessage, response: ServerResponse): void {
  const path = pathOf(request);
  const bytes = outside.asset(path);
  if (!bytes) return void response.writeHead(404).end();
  if (request.method !== "GET" && request.method !== "HEAD") return void response.writeHead(405).end();
  const type = mime.getType(path) ?? "application/octet-stream";
  response.writeHead(200, {
    "content-type": type.startsWith("text/") ? `${type}; charset=utf-8` : type,
    "content-length": bytes.length,
    "cache-control": "public, max-age=0, must-revalidate",
  });
  response.end(bytes);
}

function operations(outside: Outside): Record<string, (input: never) => unknown> {
  return {
    "/wake": outside.wake,
    "/enqueue": ({ binding, messages }: { binding: string; messages: SentMessage[] }) =>
      outside.enqueue(binding, messages),
    "/stand-in": outside.standIn,
    async "/outbound"(call: Omit<OutboundCall, "body"> & { body: string }) {
      const reply = (await outside.outbound?.({ ...call, body: Buffer.from(call.body, "base64") })) ?? {
        fail: "refuse",
      };
      return "fail" in reply ? reply : { ...reply, body: Buffer.from(reply.body ?? "").toString("base64") };
    },
  };
}

export async function serveOutside(outside: Outside, token: string): Promise<{ port: number; close(): void }> {
  const table = operations(outside);
  const server = createServer(async (request, response) => {
    const service = request.headers["x-sandbox-service"];
    if (service === `assets ${token}`) return serveAsset(outside, request, response);
    const operation = service === `outside ${token}` ? table[pathOf(request)] : undefined;
    if (!operation) return void response.writeHead(403).end();
    try {
      response.end(JSON.stringify({ result: await operation((await json(request)) as never) }));
    } catch (error) {
      response.writeHead(500).end(messageOf(error));
    }
  });
  // Closing an idle connection could race with workerd's next use of it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() };
}
