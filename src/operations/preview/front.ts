import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Disguises } from "./disguises.ts";
import { framedBy } from "./framing.ts";

export type Served = { method: string; path: string; status: number; ms: number };

export type Behind = {
  /** The port of the runtime that serves now. It waits while that is being replaced. */
  port(): Promise<number>;
  /** The runtime on this port gave no answer. */
  lost(port: number): void;
  served(request: Served): void;
  /** The origins that may show the app in a frame. */
  framers: readonly string[];
};

export type Front = { url: string; port: number; close(): void };

const HOST = "127.0.0.1";

/**
 * The preview's address. It stays open while the runtime behind it is replaced, and passes the Host header on, so the
 * app's own links lead here.
 */
export async function openFront(
  wanted: { port: number; orAny: boolean },
  disguises: Disguises,
  behind: Behind,
): Promise<Front> {
  const reporter = ({ method = "", url: path = "" }: IncomingMessage): ((status: number) => void) => {
    const began = Date.now();
    return (status) => behind.served({ method, path, status, ms: Date.now() - began });
  };

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method, url: path } = incoming;
    const arrival = disguises.redeem(incoming);
    if (arrival) return void outgoing.writeHead(303, arrival).end();
    const port = await behind.port();
    const report = reporter(incoming);
    const headers = { ...disguises.headersFor(incoming), connection: "close" };
    const upstream = request({ host: HOST, port, method, path, headers, agent: false });
    outgoing.on("close", () => upstream.destroy());
    upstream.on("error", () => {
      if (outgoing.headersSent || outgoing.destroyed || incoming.socket.destroyed) return;
      behind.lost(port);
      report(502);
      outgoing
        .writeHead(502, { "content-type": "text/plain" })
        .end("The Worker stopped before it answered. Try again.");
    });
    upstream.on("response", (answer) => {
      const { connection: _, ...answered } = answer.headersDistinct;
      const isFramed = incoming.headers["sec-fetch-dest"] === "iframe" && behind.framers.length > 0;
      outgoing
        .writeHead(answer.statusCode ?? 502, isFramed ? framedBy(behind.framers, answered) : answered)
        .flushHeaders();
      report(outgoing.statusCode);
      pipeline(answer, outgoing, () => {});
    });
    incoming.pipe(upstream);
  }

  async function tunnel(incoming: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const upstream = connect(await behind.port(), HOST);
    const report = reporter(incoming);
    const lines = Object.entries(disguises.headersFor(incoming)).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`${incoming.method} ${incoming.url} HTTP/1.1\r\n${lines.join("")}\r\n`, "latin1");
    upstream.write(head);
    upstream.once("data", (answer) => report(Number(answer.toString("latin1", 0, 16).split(" ")[1])));
    pipeline(client, upstream, client, () => upstream.destroy());
  }

  const tunnels = new Set<Duplex>();
  const server = createServer({ requestTimeout: 0 }, (incoming, outgoing) => {
    relay(incoming, outgoing).catch((error) => {
      outgoing.writeHead(503, { "content-type": "text/plain; charset=utf-8" }).end(messageOf(error));
    });
  });
  server.on("upgrade", (incoming, client, head) => {
    tunnels.add(client);
    client.on("error", () => {}).on("close", () => tunnels.delete(client));
    tunnel(incoming, client, head).catch(() => client.destroy());
  });

  const listen = (port: number): Promise<unknown> => once(server.listen(port, HOST), "listening");
  await listen(wanted.port).catch((cause) => {
    if (wanted.orAny) return listen(0);
    const message = `Port ${wanted.port} ${cause.code === "EADDRINUSE" ? "is in use" : "cannot be used"}.`;
    throw new FactoryError("input", { code: "port_taken", message, hint: "Choose another with --port.", cause });
  });
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://${HOST}:${port}`,
    port,
    close() {
      server.close().closeAllConnections();
      for (const client of tunnels) client.destroy();
    },
  };
}
