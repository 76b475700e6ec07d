import { readFileSync } from "node:fs";
import type { Blueprint } from "../../domain/blueprint.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { Audience } from "../note-needs.ts";
import { platformNotes, readNote } from "../notes.ts";
import { builderSupplyNotes } from "../supply-notes.ts";

const read = (...path: string[]): string =>
  readFileSync(packagePath(...path), "utf8")
    .replaceAll("\r\n", "\n")
    .trim();
export const roleNote = (name: string): string => read("notes", "roles", `${name}.md`);

function groundRules(): string {
  const rules = read("constitution.md").split("## What every agent is told\n")[1];
  if (!rules) throw new Error("constitution.md has lost its section for agents.");
  return `# Ground rules\n${rules}`;
}

const join = (...parts: string[]): string => [groundRules(), ...parts].filter(Boolean).join("\n\n");

/** Nothing here changes from one task or attempt to the next, so a provider's prompt cache can hold it. */
export const instructions = {
  sorter: (): string => join(roleNote("sorter")),
  planner: (): string => join(roleNote("planner")),
  architect: (): string => join(roleNote("architect"), platformNotes("architect"), readNote("catalogue")),
  tester: (audience?: Audience): string => join(roleNote("tester"), readNote("scenarios", audience)),
  reviewer: (): string => join(roleNote("reviewer")),
  /** The ground rules are about files and claims, and this role has neither. */
  walker: (): string => roleNote("walker"),
  builder: (role: BuilderRole, blueprint: Blueprint): string =>
    join(roleNote("builder"), platformNotes(role, blueprint), builderSupplyNotes(role, blueprint)),
  /** For a builder whose check has passed, and who has only its pictures left to study. */
  looker: (): string => join(roleNote("looker"), readNote("ui-design")),
};
