import type { Blueprint } from "../domain/blueprint.ts";
import type { BuilderRole } from "../domain/plan.ts";
import { readNote } from "./notes.ts";

type Picks = Pick<Blueprint, "kit" | "libraries">;

const takesSupplies = ({ kit = [], libraries = [] }: Picks): boolean => kit.length + libraries.length > 0;

/** How to use what the blueprint picks for this role's side of the app. */
export function builderSupplyNotes(role: BuilderRole, { kit = [], libraries = [] }: Picks): string {
  const isDesigner = role === "designer";
  const notes = [
    ...[...new Set(kit)].filter((part) => (part === "pages") === isDesigner).map((part) => readNote(`kit/${part}`)),
    ...libraries
      .filter((library) => library.for !== (isDesigner ? "worker" : "pages"))
      .map(({ name }) => readNote(`libraries/${name}`).replaceAll("VENDOR", isDesigner ? "/vendor" : "./vendor")),
  ];
  if (notes.length === 0) return "";
  return ["# Ready-made code\n\nIt is in the app already, and tested. Never write these jobs by hand.", ...notes].join(
    "\n\n",
  );
}

/** For those who judge or test an app, and never see the kit's code. Empty when the blueprint picks nothing. */
export const supplyNote = (reader: "judging" | "testing", blueprint: Blueprint): string =>
  takesSupplies(blueprint) ? readNote(`kit/${reader}`, { blueprint }) : "";
