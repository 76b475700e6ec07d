// A blueprint's items in a line each, for those who only read them. As JSON they are a third longer.
import type { Blueprint, Field, Page, Route } from "../../domain/blueprint.ts";
import { oneLine } from "./sections.ts";

type Part = string | number | false | undefined;

export const joined = (separator: string, ...parts: Part[]): string => parts.filter((part) => part).join(separator);

const named = (label: string, items: readonly string[] | undefined): Part =>
  items !== undefined && items.length > 0 && `${label} ${items.join(", ")}`;

function fieldText({ name, type, required, sensitive, ...limits }: Field): string {
  const bounds = Object.entries(limits).map(([limit, value]) => `${limit} ${value}`);
  return `${name}: ${joined(" ", required && "required", type, ...bounds, sensitive && `(${sensitive})`)}`;
}

export const accessOf = ({ scheme, signIn, scope, roles }: Route): string =>
  joined(
    ", ",
    scheme && `scheme ${scheme}`,
    signIn && "sign-in optional",
    scope !== "public" && `scope ${scope}`,
    named("roles", roles),
  );

export function routeLine(route: Route, { code }: { code: boolean }): string {
  const { id, method, path, handler, body, statuses, does } = route;
  const fields = body?.fields.length ? ` {${body.fields.map(fieldText).join("; ")}}` : "";
  const facts = joined(
    " | ",
    `${id}: ${method} ${path}`,
    code && handler,
    accessOf(route),
    body && `${body.kind} body up to ${body.maxBytes} bytes${fields}`,
    statuses.join(" "),
    does,
  );
  return oneLine(facts);
}

export const pageLine = ({ id, path, file, route, scripts, labels, calls, does }: Page): string =>
  oneLine(
    joined(
      " | ",
      `${id}: ${path}`,
      file,
      route && `route ${route}`,
      named("loads", scripts),
      named("calls", calls),
      named("labels:", labels),
      does,
    ),
  );

export const fileLine = ({ path, purpose, exports }: Blueprint["files"][number]): string =>
  oneLine(joined(" | ", path, purpose, exports.length > 0 && `exports ${exports.join("; ")}`));

export const tableLine = ({ name, object, task, columns, notes }: Blueprint["tables"][number]): string =>
  oneLine(
    joined(" | ", `${name} (${columns.join(", ")})`, object && `in each object of ${object}`, `task ${task}`, notes),
  );
