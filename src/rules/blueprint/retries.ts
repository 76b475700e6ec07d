import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { KIT } from "../../domain/kit.ts";
import { when } from "./findings.ts";

/** The routes by which a page adds a record, and that a person would so repeat when an answer is lost. A sign-in's answer is never kept. */
export const addedToByPages = ({ routes, pages }: Blueprint): Route[] =>
  routes.filter(
    ({ id, method, statuses, body }) =>
      method === "POST" &&
      statuses.includes(201) &&
      pages.some(({ calls }) => calls.includes(id)) &&
      !body?.fields.some(({ sensitive }) => sensitive === "password" || sensitive === "secret"),
  );

/** With the kit's idempotency, the router makes those repeats harmless. It keeps its keys in D1. */
export function checkRetries(blueprint: Blueprint): Finding[] {
  const { kit = [], bindings } = blueprint;
  const routes = kit.includes("pages") && bindings.some(({ kind }) => kind === "d1") ? addedToByPages(blueprint) : [];
  return when(
    routes.length > 0 && !kit.includes("idempotency"),
    "retry_doubles",
    `A person whose signal drops will send ${routes.map(({ id }) => id).join(", ")} again, and add the record twice.`,
    `Add idempotency to kit, and the table ${KIT.idempotency.table?.name} with ${JSON.stringify(KIT.idempotency.table?.columns)}.`,
  );
}
