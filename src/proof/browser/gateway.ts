import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { Duplex } from "node:stream";

/** `fail` answers 500 and `drop` nothing, without asking the app. `blank` asks it, and answers 204, which keeps a page where it is. */
export type Fate = "pass" | "fail" | "drop" | "blank";
/** `isPage`: the browser is going there. `isData`: a script is asking. */
type Intercepted = { method: string; path: string; isPage: boolean; isData: boolean };
export type Interceptor = (request: Intercepted) => Fate | Promise<Fate>;

/** A browser context's only way out. */
export type Gateway = {
  url: string;
  setOffline(offline: boolean): void;
  /** The next request that is no GET reaches the app, and its answer does not come back. */
  loseNextAnswer(losing?: boolean): void;
  /** Whether that request is still to come. */
  isLosing(): boolean;
  /** Has each later request wait for its fate. */
  intercept(decide: Interceptor): void;
  close(): void;
};

/** Chromium sends a request again by itself if a kept connection just closes, but gives up on an answer like this. */
const GARBLED = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n";

/** As the router answers an uncaught error. */
const FAILURE = JSON.stringify({ error: "Something went wrong." });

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
  let decide: Interceptor | undefined;
  const server = createServer(async (incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? "");
    if (isOffline || url?.origin !== origin) return void incoming.socket.destroy();
    const isPage = incoming.headers["sec-fetch-mode"] === "navigate";
    const isData = incoming.headers["sec-fetch-dest"] === "empty";
    const fate = decide && (await decide({ method: incoming.method ?? "", path: url.pathname, isPage, isData }));
    if (fate === "drop") return void incoming.socket.end(GARBLED);
    if (fate === "fail") return void outgoing.writeHead(500, { "Content-Type": "application/json" }).end(FAILURE);
    const onAnswer = overhear?.(incoming);
    const isLost = isLosing && incoming.method !== "GET";
    if (isLost) isLosing = false;
    const upstream = request(url, { method: incoming.method, headers: incoming.headers, agent: false }, (answer) => {
      onAnswer?.(answer);
      if (isLost) return void answer.resume().on("close", () => incoming.socket.end(GARBLED));
      if (fate === "blank") return void answer.resume().on("close", () => outgoing.writeHead(204).end());
      outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders);
      answer.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    upstream.on("error", () => outgoing.headersSent || outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  // On a busy machine, closing an idle connection can cross with the browser's next request on it.
  server.keepAliveTimeout = 0;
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
    loseNextAnswer(losing = true) {
      isLosing = losing;
    },
    isLosing: () => isLosing,
    intercept(interceptor) {
      decide = interceptor;
    },
    close() {
      server.close();
      cut();
    },
  };
}
