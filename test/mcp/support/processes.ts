import { Client as Client2026, StreamableHTTPClientTransport as Http2026 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2026 } from "@modelcontextprotocol/client/stdio";
import { Client as Client2025 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio2025 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http2025 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished, vi } from "vitest";
import { packagePath } from "../../../src/domain/package-root.ts";
import { runOperation } from "../../../src/operations/table.ts";
import { listRunIds } from "../../../src/store/runs/runs.ts";
import { type openProject, PATIENTLY } from "../../support/cli.ts";

type Project = ReturnType<typeof openProject>;
export type Served = { url: string; token: string };

const info = { name: "test", version: "1" };
const patient = { timeout: PATIENTLY.timeout };
const newestOnly = { versionNegotiation: { mode: { pin: "2026-07-28" } } } as const;

const command = ({ dir, env }: Project) => ({
  command: process.execPath,
  args: [packagePath("bin", "workerwright.js"), "mcp"],
  cwd: dir,
  env: env as Record<string, string>,
});

const authorized = ({ token }: Served) => ({ requestInit: { headers: { authorization: `Bearer ${token}` } } });

async function ready<Client extends Client2025 | Client2026>(
  client: Client,
  connecting: Promise<void>,
): Promise<Client> {
  onTestFinished(() => client.close());
  await connecting;
  await client.listTools();
  return client;
}

/** `unreadable` gathers an error for each line on the server's stdout that is not JSON-RPC. */
export async function stdio2025(project: Project) {
  const client = new Client2025(info);
  const transport = new Stdio2025({ ...command(project), stderr: "pipe" });
  const seen = { unreadable: [] as Error[], stderr: "" };
  transport.stderr?.on("data", (chunk) => {
    seen.stderr += chunk;
  });
  client.onerror = (error) => seen.unreadable.push(error);
  return Object.assign(await ready(client, client.connect(transport, patient)), { seen });
}

export function stdio2026(project: Project): Promise<Client2026> {
  const client = new Client2026(info, newestOnly);
  return ready(client, client.connect(new Stdio2026(command(project)), patient));
}

export function http2025(served: Served): Promise<Client2025> {
  const client = new Client2025(info);
  return ready(client, client.connect(new Http2025(new URL(served.url), authorized(served))));
}

export function http2026(served: Served): Promise<Client2026> {
  const client = new Client2026(info, newestOnly);
  return ready(client, client.connect(new Http2026(new URL(served.url), authorized(served))));
}

/** `workerwright mcp --http`, until the test ends. */
export function serveHttp(project: Project): Promise<Served> {
  const server = project.start(["mcp", "--http", "--port", "0", "--json"]);
  onTestFinished(async () => {
    server.pressCtrlC();
    await server.finished;
  });
  return vi.waitFor(() => JSON.parse(server.stdout()), PATIENTLY);
}

/** Runs outlive their server, so a test that starts one must stop it. */
export function cancelRunsAfterTest({ settings }: Pick<Project, "settings">): void {
  const context = { settings, signal: new AbortController().signal, observer: {} };
  onTestFinished(async () => {
    for (const runId of listRunIds(settings)) await runOperation("run_cancel", { runId }, context);
  });
}
