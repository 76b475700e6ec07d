import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { KIT } from "../../domain/kit.ts";
import { when } from "./findings.ts";

/**
 * Whether a page adds a record by this route, so that a person would repeat it when an answer is lost, and the router
 * could keep that answer. It keeps them in D1, and never that of a sign-in.
 */
export const mayBeRepeated = ({ pages, bindings }: Blueprint, { id, method, statuses, body }: Route): boolean =>
  method === "POST" &&
  statuses.includes(201) &&
  bindings.some(({ kind }) => kind === "d1") &&
  pages.some(({ calls }) => calls.includes(id)) &&
  !body?.fields.some(({ sensitive }) => sensitive === "password" || sensitive === "secret");

/** With the kit's idempotency, the router makes those repeats harmless. */
export function checkRetries(blueprint: Blueprint): Finding[] {
  const { kit = [] } = blueprint;
  const routes = kit.includes("pages") ? blueprint.routes.filter((route) => mayBeRepeated(blueprint, route)) : [];
  return when(
    routes.length > 0 && !kit.includes("idempotency"),
    "retry_doubles",
    `A person whose signal drops will send ${routes.map(({ id }) => id).join(", ")} again, and add the record twice.`,
    `Add idempotency to kit, and the table ${KIT.idempotency.table?.name} with ${JSON.stringify(KIT.idempotency.table?.columns)}.`,
  );
}
