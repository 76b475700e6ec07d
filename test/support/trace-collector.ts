import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttp2Server, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

type WireSpan = {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  status: { code?: number; message?: string };
  attributes: { key: string; value: Record<string, unknown> }[];
};

/** `path` is the names from the root down. */
export type ReceivedSpan = { traceId: string; path: string[]; error?: string; attributes: Record<string, unknown> };

const ERROR = 2;

/** An OTLP collector on loopback. A `silent` one takes requests and never answers. */
export async function startCollector(protocol = "http/json", { silent = false } = {}) {
  const requests: { path?: string; headers: IncomingMessage["headers"]; body: Buffer }[] = [];
  async function take(request: IncomingMessage | Http2ServerRequest, response: ServerResponse | Http2ServerResponse) {
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    if (silent) return;
    response.setHeader("content-type", request.headers["content-type"] ?? "");
    if (protocol === "grpc") response.addTrailers({ "grpc-status": "0" });
    // gRPC frames even an empty message, with a flag and four bytes of length.
    response.end(protocol === "grpc" ? Buffer.alloc(5) : protocol === "http/json" ? "{}" : "");
  }
  const server = protocol === "grpc" ? createHttp2Server(take) : createServer(take);
  const sockets: Socket[] = [];
  server.on("connection", (socket: Socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  function close(): void {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
  onTestFinished(close);

  /** Of a collector that speaks JSON. */
  function spans(): ReceivedSpan[] {
    const all: WireSpan[] = requests.flatMap(
      ({ body }) => JSON.parse(String(body)).resourceSpans[0].scopeSpans[0].spans,
    );
    const pathOf = (span: WireSpan | undefined): string[] =>
      span ? [...pathOf(all.find(({ spanId }) => spanId === span.parentSpanId)), span.name] : [];
    return all.map((span) => ({
      traceId: span.traceId,
      path: pathOf(span),
      error: span.status.code === ERROR ? span.status.message : undefined,
      attributes: Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
    }));
  }

  return {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: protocol },
    requests,
    spans,
    close,
  };
}
