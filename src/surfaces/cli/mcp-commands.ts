import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Host } from "../mcp/host.ts";
import { type Act, portOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";

type Options = { http?: boolean; host?: string; port?: number; app?: string; workspace?: string };

const DEFAULT_PORT = 7337;

const usage = (message: string): FactoryError =>
  new FactoryError("input", { code: "usage", message, hint: "See: workerwright mcp --help" });

/** Some clients start their servers in a folder of their own choosing. */
async function settingsIn({ settings, terminal }: Invocation, workspace: string | undefined): Promise<Settings> {
  if (workspace === undefined) return settings;
  const folder = resolve(settings.cwd, workspace);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw usage(`${folder} is not a folder.`);
  const { loadSettings } = await import("../../store/settings/settings.ts");
  return loadSettings({ verbose: settings.verbose }, folder, terminal.env);
}

async function overHttp(cli: Invocation, host: Host, options: Options): Promise<void> {
  const { serveOnHttp } = await import("../mcp/http.ts");
  const given = host.settings.env.WORKERWRIGHT_MCP_TOKEN?.trim();
  const token = given ?? randomBytes(24).toString("base64url");
  const server = await serveOnHttp(host, { token, port: options.port ?? DEFAULT_PORT, address: options.host });
  cli.show({ url: server.url, ...(!given && { token }) }, (shown) =>
    [
      `Serving MCP at ${shown.url} (Ctrl-C stops it; builds go on).`,
      shown.token
        ? `Bearer token: ${shown.token}\nSet WORKERWRIGHT_MCP_TOKEN to keep one token across restarts.`
        : "The bearer token is WORKERWRIGHT_MCP_TOKEN.",
    ].join("\n"),
  );
  if (!cli.terminal.signal.aborted) await once(cli.terminal.signal, "abort");
  await server.close();
}

async function mcp(cli: Invocation, options: Options): Promise<number> {
  if (!options.http && (options.host ?? options.port) !== undefined) throw usage("--host and --port need --http.");
  if (options.host?.trim() === "") throw usage("--host needs an address.");
  const { openHost } = await import("../mcp/host.ts");
  const host = openHost({ settings: await settingsIn(cli, options.workspace), app: options.app });
  if (options.http) await overHttp(cli, host, options).finally(host.close);
  else await (await import("../mcp/stdio.ts")).serveOnStdio(host, cli.terminal.signal);
  return EXIT.done;
}

export function addMcpCommands(program: Command, act: Act): void {
  program
    .command("mcp")
    .description("serve the factory to your own agent, over MCP")
    .option("--http", "serve Streamable HTTP, not stdio")
    .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
    .option("--port <n>", `the port to listen on (default: ${DEFAULT_PORT})`, portOption)
    .option("--app <app>", "serve this app's routes as tools, in a sandbox")
    .option("--workspace <dir>", "the folder to work in (default: the current one)")
    .action(act(mcp));
}
