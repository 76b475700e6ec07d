import { pathToFileURL } from "node:url";
import { Mastra } from "@mastra/core/mastra";
import type { ObservabilityEntrypoint } from "@mastra/core/observability";
import { LibSQLStore } from "@mastra/libsql";
import { createDeployWorkflow } from "../deploy/workflow.ts";
import { createBuildWorkflow } from "./build.ts";

const isLoopback = (url: string): boolean => ["127.0.0.1", "localhost"].includes(URL.parse(url)?.hostname ?? "");

/** `database` keeps where a workflow paused, by id only. Losing it loses nothing. */
export function createMastra(database?: string, observability?: ObservabilityEntrypoint) {
  const storage = new LibSQLStore({ id: "workflows", url: database ? pathToFileURL(database).href : ":memory:" });
  return new Mastra({
    workflows: { build: createBuildWorkflow(), deploy: createDeployWorkflow() },
    storage,
    observability,
    logger: false,
    // Only Studio ever starts a server. By default it would listen on every interface, and answer any web page.
    server: {
      host: "127.0.0.1",
      cors: { origin: (origin) => (isLoopback(origin) ? origin : null), credentials: true },
      middleware: async ({ req }, next) => (isLoopback(req.url) ? next() : new Response("Forbidden", { status: 403 })),
    },
  });
}
