import { hash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { FactoryError, type Fault, messageOf } from "../../domain/errors.ts";
import type { Host } from "./host.ts";
import { createServer } from "./server.ts";

export type HttpOptions = { token: string; port: number; address?: string };
export type HttpServer = { url: string; close(): Promise<void> };

const PATH = "/mcp";
const IDLE_CONNECTION_MS = 10 * 60_000;
const LOOPBACK = ["127.0.0.1", "localhost", "::1"];
const EVERY_ADDRESS = ["0.0.0.0", "::"];

const inUrl = (name: string): string => (isIPv6(name) ? `[${name}]` : name.toLowerCase());
const digest = (text: string): Buffer => hash("sha256", text, "buffer");

/** The names that a client may use for this server. Any other one was only made to resolve here. */
function hostNames(address: string): string[] {
  const interfaces = (): string[] =>
    Object.values(networkInterfaces()).flatMap((all = []) => all.map((each) => each.address));
  return [...LOOPBACK, ...(EVERY_ADDRESS.includes(address) ? [hostname(), ...interfaces()] : [address])].map(inUrl);
}

function refusal({ headers, url }: IncomingMessage, names: string[], token: string): [number, Fault] | undefined {
  const addressed = URL.parse(`http://${headers.host ?? ""}`);
  if (!addressed || !names.includes(addressed.hostname)) {
    const hint = "Use the address that the server printed, or start it with --host and that name.";
    return [403, { code: "foreign_host", message: "The Host header does not name this server.", hint }];
  }
  if (headers.origin !== undefined && headers.origin !== addressed.origin) {
    const hint = "Connect from an MCP client that is not a web page.";
    return [403, { code: "foreign_origin", message: "Pages of other origins may not call this server.", hint }];
  }
  const [, offered = ""] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
  if (!timingSafeEqual(digest(offered), digest(token))) {
    const hint =
      "Send `Authorization: Bearer TOKEN`, with WORKERWRIGHT_MCP_TOKEN or the token that the server printed.";
    return [401, { code: "bad_token", message: "The bearer token is missing or wrong.", hint }];
  }
  if (url?.split("?")[0] === PATH) return undefined;
  return [404, { code: "not_found", message: "Nothing is served at this path.", hint: `Use ${PATH}.` }];
}

export async function serveOnHttp(
  host: Host,
  { token, port, address = "127.0.0.1" }: HttpOptions,
): Promise<HttpServer> {
  if (!/^[!-~]{16,}$/.test(token)) {
    throw new FactoryError("input", {
      code: "weak_token",
      message: "The bearer token must be at least 16 ASCII characters, with no spaces.",
      hint: "Set WORKERWRIGHT_MCP_TOKEN to a long random value, or unset it to have one made.",
    });
  }
  const names = hostNames(address);
  const handler = createMcpHandler(() => createServer(host));
  const serve = toNodeHandler(handler);
  const server = createHttpServer((request, response) => {
    const refused = refusal(request, names, token);
    if (!refused) return void serve(request, response);
    const [status, error] = refused;
    const challenge = status === 401 && { "www-authenticate": "Bearer" };
    response.writeHead(status, { "content-type": "application/json", ...challenge }).end(JSON.stringify({ error }));
  });
  // With Node's five seconds, a busy client sends a call on a connection that is just being closed, and loses it.
  server.keepAliveTimeout = IDLE_CONNECTION_MS;
  await once(server.listen(port, address), "listening").catch((cause) => {
    throw new FactoryError("unavailable", {
      code: "cannot_listen",
      message: `The server cannot listen on ${inUrl(address)}:${port}: ${messageOf(cause)}`,
      hint: "Choose a free port with --port, and an address of this machine with --host.",
      cause,
    });
  });
  const name = EVERY_ADDRESS.includes(address) ? hostname() : address;
  return {
    url: `http://${inUrl(name)}:${(server.address() as AddressInfo).port}${PATH}`,
    async close() {
      await handler.close();
      server.close().closeAllConnections();
    },
  };
}
