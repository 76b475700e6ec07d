import { pathToFileURL } from "node:url";
import { Mastra } from "@mastra/core/mastra";
import { LibSQLStore } from "@mastra/libsql";
import { createDeployWorkflow } from "../deploy/workflow.ts";
import { createBuildWorkflow } from "./build.ts";

/** `database` keeps where a workflow paused, by id only. Losing it loses nothing. */
export function createMastra(database?: string) {
  const storage = new LibSQLStore({ id: "workflows", url: database ? pathToFileURL(database).href : ":memory:" });
  return new Mastra({
    workflows: { build: createBuildWorkflow(), deploy: createDeployWorkflow() },
    storage,
    logger: false,
    // Only Studio ever starts a server, and by default it would listen on every interface.
    server: { host: "127.0.0.1" },
  });
}
