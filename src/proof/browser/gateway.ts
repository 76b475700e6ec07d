import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { Duplex } from "node:stream";

/** A browser context's only way out. */
export type Gateway = {
  url: string;
  setOffline(offline: boolean): void;
  /** The next request that is no GET reaches the app, and its answer does not come back. */
  loseNextAnswer(): void;
  /** Whether that request is still to come. */
  isLosing(): boolean;
  close(): void;
};

/** Chromium sends a request again by itself if a kept connection just closes, but gives up on an answer like this. */
const GARBLED = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n";

/** Is shown each request, and returns what is to be shown its answer. */
type Listener = (request: IncomingMessage) => (answer: IncomingMessage) => unknown;

/**
 * A proxy that reaches one origin and nothing else, not even another port of this machine.
 * Going offline cuts its connections, since the browser's own offline mode leaves WebSockets open.
 */
export async function openGateway(origin: string, overhear?: Listener): Promise<Gateway> {
  const { host, hostname, port } = new URL(origin);
  const clients = new Set<Duplex>();
  let isOffline = false;
  let isLosing = false;
  const server = createServer((incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? "");
    if (isOffline || url?.origin !== origin) return void incoming.socket.destroy();
    const onAnswer = overhear?.(incoming);
    const isLost = isLosing && incoming.method !== "GET";
    if (isLost) isLosing = false;
    const upstream = request(url, { method: incoming.method, headers: incoming.headers, agent: false }, (answer) => {
      onAnswer?.(answer);
      if (isLost) return void answer.resume().on("close", () => incoming.socket.end(GARBLED));
      outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders);
      answer.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    upstream.on("error", () => outgoing.headersSent || outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  server.on("connection", (client) => {
    clients.add(client);
    client.on("close", () => clients.delete(client));
  });
  server.on("connect", (incoming, client, head) => {
    if (isOffline || incoming.url !== host) return void client.destroy();
    const upstream = connect(Number(port), hostname, () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      upstream.write(head);
      client.pipe(upstream).pipe(client);
    });
    for (const event of ["error", "close"]) {
      upstream.on(event, () => client.destroy());
      client.on(event, () => upstream.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = (): void => {
    for (const client of clients) client.destroy();
  };
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    setOffline(offline) {
      isOffline = offline;
      if (offline) cut();
    },
    loseNextAnswer() {
      isLosing = true;
    },
    isLosing: () => isLosing,
    close() {
      server.close();
      cut();
    },
  };
}
