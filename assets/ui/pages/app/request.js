import { call } from "../../lib/api.js";
import { href } from "../../lib/route.js";

/** Starts a deploy, a rollback, a restore or a destroy, and goes to its run. */
export async function request(operation, input) {
  const { run } = await call(operation, input);
  const asks = input.env === "production" || !["deploy_request", "rollback_request"].includes(operation);
  location.hash = href(["runs", run.id, asks && "approval"]);
}
