import { readFileSync } from "node:fs";
import { allKinds } from "../bindings/table.ts";
import type { Binding, Blueprint } from "../domain/blueprint.ts";
import { packagePath } from "../domain/package-root.ts";
import type { Role } from "../domain/turn.ts";
import { type Audience, linesFor } from "./note-needs.ts";

type Need = (blueprint: Blueprint) => unknown;

const binds =
  (kind: Binding["kind"]): Need =>
  ({ bindings }) =>
    bindings.some((binding) => binding.kind === kind);

/** Each of the engineer's notes, in reading order, and when a blueprint calls for it. */
const ENGINEER_NOTES: Record<string, Need> = {
  handlers: () => true,
  probes: () => true,
  "page-probes": ({ pages }) => pages.some(({ file }) => !file),
  hooks: ({ middleware, notFound, onError }) => middleware ?? notFound ?? onError,
  auth: ({ schemes }) => schemes.length > 0,
  sessions: ({ schemes, routes }) =>
    schemes.some(({ credential }) => credential === "cookie") ||
    routes.some(({ body }) => body?.fields.some(({ sensitive }) => sensitive === "password")),
  tenancy: ({ routes }) => routes.some(({ scope }) => scope !== "public"),
  ...Object.fromEntries(allKinds.map(({ name, notes }) => [notes.engineer, binds(name)])),
  "object-tables": ({ tables }) => tables.some(({ object }) => object),
  "object-parts": ({ bindings }) => bindings.some(({ parts }) => parts?.length),
  cron: ({ triggers }) => triggers.some(({ kind }) => kind === "cron"),
  outbound: ({ outbound }) => outbound.length > 0,
};

/** What a role must know of the platform and the scaffold. Empty for roles that build nothing. */
export function platformNotes(role: Role, blueprint?: Blueprint): string {
  return noteNames(role, blueprint)
    .map((name) => readNote(name, blueprint && { blueprint }))
    .join("\n\n");
}

function noteNames(role: Role, blueprint: Blueprint | undefined): string[] {
  if (role === "architect") return ["architecture"];
  if (role === "designer")
    return ["ui", "ui-design", ...(blueprint?.kit?.includes("pages") ? [] : ["ui-by-hand"]), "page-probes"];
  if (role !== "engineer") return [];
  return Object.entries(ENGINEER_NOTES).flatMap(([name, needed]) => (!blueprint || needed(blueprint) ? [name] : []));
}

export const readNote = (name: string, audience?: Audience): string =>
  linesFor(readFileSync(packagePath("notes", `${name}.md`), "utf8").replaceAll("\r\n", "\n"), audience);
