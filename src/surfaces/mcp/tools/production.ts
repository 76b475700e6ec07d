import { FactoryError } from "../../../domain/errors.ts";
import type { Adapter } from "./adapt.ts";

const SWITCH = "WORKERWRIGHT_MCP_PRODUCTION_DATA";

/** Real users' data and logs reach a model only once the person has allowed it. A saved report names its own `env`. */
export const closedInProduction: Adapter = (definition) => ({
  ...definition,
  description: `${definition.description} Production is closed unless the person has opened it.`,
  async run(input, context) {
    function check({ env }: Record<string, unknown>): void {
      if (env !== "production" || context.settings.env[SWITCH]?.trim() === "on") return;
      throw new FactoryError("input", {
        code: "production_closed",
        message: "Production data and logs are closed to this server's tools.",
        hint: `Use staging, or ask the person to look themselves. They can open it by starting this server with ${SWITCH}=on.`,
      });
    }
    check(input);
    const result = await definition.run(input, context);
    check(result);
    return result;
  },
});
