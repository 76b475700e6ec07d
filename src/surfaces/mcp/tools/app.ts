import type { Settings } from "../../../domain/settings.ts";
import { sandboxOperations } from "../../../operations/sandboxes/app-operations.ts";
import { startPlayground } from "../../../operations/sandboxes/registry.ts";
import { sandboxStateOperations } from "../../../operations/sandboxes/state-operations.ts";
import { readAppSpec, resolveAppDir } from "../../../store/app/spec.ts";
import { defineTool, type Tool } from "../define-tool.ts";
import { type Adapter, fromOperation } from "./adapt.ts";
import { routeTool } from "./routes.ts";

/** One app's routes, and the tools for its storage. Its sandbox starts with the first call. */
export function serveApp(settings: Settings, app: string): { instructions: string; tools: Tool[] } {
  const dir = resolveAppDir(settings, app);
  const { app: name, plan, blueprint } = readAppSpec(dir);
  const { sandbox_request, sandbox_advance, sandbox_health } = sandboxOperations;
  const shared = Object.entries({ sandbox_request, sandbox_advance, sandbox_health, ...sandboxStateOperations });

  let starting: Promise<unknown> | undefined;
  const started: Adapter = (definition) => ({
    ...definition,
    async run(input, context) {
      starting ??= startPlayground(settings, dir).catch((error) => {
        starting = undefined;
        throw error;
      });
      await starting;
      return definition.run(input, context);
    },
  });

  const secrets = blueprint.secrets.map((secret) => secret.name).join(", ");
  return {
    instructions: [
      `These tools call the app ${name} in a sandbox named ${name}, with test secrets and no network. ${plan.summary}`,
      "Its storage starts empty. sandbox_populate fills it with the same sample data every time, and sandbox_snapshot and sandbox_restore save and bring back all of it. Each name given as `as` is a person with their own cookies.",
      secrets && `A header can use the test value of a secret, as {{secret.NAME}}. The app has: ${secrets}.`,
      blueprint.conventions,
    ]
      .filter(Boolean)
      .join("\n\n"),
    tools: [
      ...blueprint.routes.map((route) => routeTool(route, blueprint)),
      ...shared.map(([tool, operation]) => fromOperation(tool, operation)),
    ].map((definition) => defineTool(started(definition))),
  };
}
