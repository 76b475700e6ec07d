import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export type Server = { url: string; close(): Promise<void> };

const CONNECTION_HEADERS = /^(connection|content-length|content-encoding|transfer-encoding|keep-alive|expect)$/;

/** Serves on a free loopback port. A handler that gives no response drops the connection. */
export async function serve(handle: (request: Request) => Promise<Response | undefined>): Promise<Server> {
  const server = createServer(async (incoming, outgoing) => {
    try {
      const body = await buffer(incoming);
      const headers = Object.entries(incoming.headers).filter(([name]) => !CONNECTION_HEADERS.test(name));
      const response = await handle(
        new Request(
          incoming.url?.startsWith("/") ? `http://${incoming.headers.host}${incoming.url}` : String(incoming.url),
          {
            method: incoming.method,
            headers: headers.map(([name, value]): [string, string] => [name, String(value)]),
            body: body.length > 0 ? body : undefined,
          },
        ),
      );
      if (!response) return void outgoing.destroy();
      outgoing.writeHead(
        response.status,
        [...response.headers].filter(([name]) => !CONNECTION_HEADERS.test(name)).flat(),
      );
      outgoing.end(Buffer.from(await response.arrayBuffer()));
    } catch (error) {
      outgoing.writeHead(500).end(`The stand-in failed: ${error}`);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await new Promise((closed) => server.close(closed));
    },
  };
}
