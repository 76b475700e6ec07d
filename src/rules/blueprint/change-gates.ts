import { isDeepStrictEqual } from "node:util";
import { type Blueprint, type Route, splitExportRef } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Plan } from "../../domain/plan.ts";
import { when } from "./findings.ts";
import { pageFilePath, promisedExports } from "./refs.ts";
import { patternShape } from "./routes.ts";

/** The earlier scenarios and stored data must still fit, and whatever changes needs a task to change it. */
export function checkChange(blueprint: Blueprint, plan: Plan, previous: Blueprint): Finding[] {
  return [
    ...blueprint.routes.flatMap((route) => routeIsStable(route, blueprint, previous)),
    ...labelsAreStable(blueprint, previous),
    ...bindingsAreStable(blueprint, previous),
    ...changesHaveTasks(blueprint, plan, previous),
  ];
}

const addressOf = ({ method, path }: Route): string => `${method} ${patternShape(path)}`;

function routeIsStable(route: Route, { routes }: Blueprint, previous: Blueprint): Finding[] {
  const sameId = previous.routes.find(({ id }) => id === route.id);
  const sameAddress = previous.routes.find((old) => addressOf(old) === addressOf(route));
  return [
    ...when(
      sameId && addressOf(sameId) !== addressOf(route),
      "route_moved",
      `Route ${route.id} was ${sameId?.method} ${sameId?.path}.`,
      "Keep that: people and earlier scenarios use it. If the vision moves it, give the new address a new id.",
    ),
    ...when(
      !sameId && sameAddress && !routes.some(({ id }) => id === sameAddress.id),
      "route_renamed",
      `Route ${route.id} was called ${sameAddress?.id}.`,
      "Keep that id: earlier scenarios name it.",
    ),
  ];
}

/** A label may go with its feature. One that is only spelled anew would break earlier scenarios for nothing. */
function labelsAreStable({ pages }: Blueprint, previous: Blueprint): Finding[] {
  const nameIn = (label: string): string => /"(.*)"/.exec(label)?.[1] ?? label;
  const bare = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  return pages.flatMap(({ id, labels }) => {
    const names = labels.map(nameIn);
    const lost = (previous.pages.find((old) => old.id === id)?.labels ?? [])
      .map(nameIn)
      .filter((name) => !names.includes(name));
    return lost.flatMap((name) =>
      when(
        names.some((other) => bare(other) === bare(name) && other.toLowerCase() !== name.toLowerCase()),
        "label_respelled",
        `Page ${id} spells the label ${JSON.stringify(name)} differently now.`,
        "Keep it as it was: earlier scenarios look for it.",
      ),
    );
  });
}

function bindingsAreStable({ bindings }: Blueprint, previous: Blueprint): Finding[] {
  const className = (ref = ""): string => splitExportRef(ref).name;
  return bindings.flatMap((binding) => {
    const old = previous.bindings.find(({ name }) => name === binding.name);
    return when(
      old && (old.kind !== binding.kind || className(old.class) !== className(binding.class)),
      "binding_changed",
      `Binding ${binding.name} was a ${old?.kind}${old?.class ? ` of the class ${className(old.class)}` : ""}.`,
      "Keep that, or its stored data is lost. For something new, add a binding with a new name.",
    );
  });
}

function changesHaveTasks(blueprint: Blueprint, plan: Plan, previous: Blueprint): Finding[] {
  const needsTask = (changed: unknown, owner: string | undefined, subject: string, change: string): Finding[] =>
    when(
      changed && owner && !plan.tasks.some(({ id }) => id === owner),
      "change_without_task",
      `${subject} ${change}, but belongs to no task of this plan.`,
      `Give it to one of: ${plan.tasks.map(({ id }) => id).join(", ")}. Or leave it exactly as it was.`,
    );
  return [
    ...blueprint.tables.flatMap(({ name, object, task, columns }) => {
      const old = previous.tables.find((table) => table.name === name);
      const moved = old && old.object !== object;
      return needsTask(
        moved || (old && !isDeepStrictEqual(old.columns, columns)),
        task,
        `The table ${name}`,
        moved ? "is in another store now" : "has other columns now",
      );
    }),
    ...blueprint.files.flatMap(({ path, task }) => {
      const had = promisedExports(previous, path);
      const added = promisedExports(blueprint, path).filter((name) => !had.includes(name));
      const existed = previous.files.some((file) => file.path === path);
      return needsTask(existed && added.length > 0, task, path, `must now export ${added.join(", ")}`);
    }),
    ...blueprint.pages.flatMap(({ id, file, labels }) => {
      const old = previous.pages.find((page) => page.id === id);
      if (!file || !old) return [];
      // A page's labels may come from its script, so any designer's task can change them.
      const owner = blueprint.files.find(({ path }) => path === pageFilePath(file))?.task;
      const frozen = !plan.tasks.some(({ role }) => role === "designer");
      return needsTask(
        frozen && !isDeepStrictEqual(new Set(old.labels), new Set(labels)),
        owner,
        `Page ${id}`,
        "has other labels now",
      );
    }),
  ];
}
