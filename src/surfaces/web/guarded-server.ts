import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import type { z } from "zod";
import type { Code } from "../../domain/codes/code.ts";
import { FactoryError, type FaultKind, faultOf, messageOf } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { parseInput } from "../../operations/define.ts";
import { retypeHint } from "../../operations/views/command-line.ts";
import { createAccess, isForeign, securityHeaders } from "./access.ts";
import { forPage } from "./advice.ts";
import { readAssets } from "./assets.ts";

export type Handler = (input: Record<string, unknown>) => unknown;

export const handler =
  <Input extends z.ZodType>(schema: Input, run: (input: z.output<Input>) => unknown): Handler =>
  async (input) =>
    (await run(parseInput(schema, input))) ?? {};

/** A page of `assets/ui`, what it may call, and the command that gives its address. */
type Site = {
  name: string;
  command: string;
  index: string;
  handlers: ReadonlyMap<string, Handler>;
  showsPreviews?: boolean;
};

export type GuardedServer = {
  /** Safe to show to anyone: it opens nothing. */
  origin: string;
  /** Holds the token. */
  link(page?: string): string;
  /** An address that opens the page once, for the person's browser. */
  ticket(page?: string): string;
  close(): void;
};

type Answer = { status: number; type: string; body: string | Buffer; location?: string };

/** A vision of the greatest length, with every character escaped. */
const MAX_BODY_BYTES = 2 * 1024 * 1024;

const STATUS_FOR_FAULT: Record<FaultKind, number> = { input: 400, failed: 409, unavailable: 503 };

const text = (status: number, body: string): Answer => ({ status, type: "text/plain; charset=utf-8", body });
const json = (status: number, value: unknown): Answer => ({
  status,
  type: "application/json",
  body: JSON.stringify(value),
});

const badRequest = (code: Code, message: string): FactoryError =>
  new FactoryError("input", { code, message, hint: "Send less, as one JSON object." });

async function readJson(request: IncomingMessage): Promise<Record<string, unknown>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw badRequest("too_large", "The request is too large.");
  try {
    return { ...JSON.parse(Buffer.concat(chunks).toString()) };
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw badRequest("invalid_json", "The request is not JSON.");
  }
}

/** Serves a site on loopback, only to its own pages and only under its token. */
export async function startGuardedServer(settings: Settings, site: Site, port = 0): Promise<GuardedServer> {
  const access = createAccess();
  const assets = readAssets();
  const guards = securityHeaders(site.showsPreviews ?? false);

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { method = "", headers, socket } = request;
    if (isForeign(headers, method, socket.localPort ?? 0)) return text(403, "This server answers only its own pages.");
    const [path = ""] = (request.url ?? "").split("?");
    const location = access.redeem(path);
    if (location) return { ...text(303, ""), location };
    const route = access.admit(path);
    if (route === undefined) {
      return text(
        401,
        `This address is incomplete or out of date. Run \`workerwright ${site.command}\` at your terminal for a new one.`,
      );
    }
    const asset = method === "GET" && assets.get(route || site.index);
    if (asset) return { status: 200, ...asset };
    const serve = method === "POST" && route.startsWith("api/") && site.handlers.get(route.slice("api/".length));
    return serve ? json(200, await serve(await readJson(request))) : text(404, "There is nothing here.");
  }

  const failure = (error: unknown): Answer =>
    json(error instanceof FactoryError ? STATUS_FOR_FAULT[error.kind] : 500, {
      error: forPage(retypeHint(settings.env, faultOf(error))),
    });

  const server = createServer(async (request, response) => {
    const { status, type, body, location } = await answer(request).catch(failure);
    response.writeHead(status, { ...guards, "content-type": type, ...(location && { location }) }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause) => {
    throw new FactoryError("input", {
      code: "port_unavailable",
      message: `${site.name} cannot listen on port ${port}: ${messageOf(cause)}`,
      hint: "Choose another with --port, or leave it out for any free one.",
      cause,
    });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    link: (page = "/") => origin + access.pathTo(page),
    ticket: (page = "/") => origin + access.ticketTo(page),
    close: () => server.close().closeAllConnections(),
  };
}
