import { allKinds, kindOf } from "../../bindings/table.ts";
import { type Binding, type Blueprint, splitExportRef, type Trigger } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { tablesIn } from "../../domain/migrations.ts";
import { isCron } from "./cron.ts";
import { duplicates, missingField, unresolved, when } from "./findings.ts";

/** Leaves room for the app's name in a resource name of 63 characters. */
const MAX_BINDING_NAME = 32;

/** Bindings, secrets, tables, triggers and outbound hosts. */
export function checkPlatform(blueprint: Blueprint): Finding[] {
  const { bindings, secrets, tables, triggers, outbound } = blueprint;
  const envNames = [...bindings, ...secrets].map(({ name }) => name);
  const classes = new Set(bindings.flatMap((binding) => binding.class ?? []));
  return [
    ...duplicates("binding or secret", envNames),
    ...duplicates(
      "table",
      tables.map(({ name }) => name),
    ),
    ...duplicates(
      "trigger",
      triggers.map(({ id }) => id),
    ),
    ...duplicates(
      "Durable Object class",
      [...classes].map((ref) => splitExportRef(ref).name),
    ),
    ...when(envNames.includes("ASSETS"), "reserved_name", "ASSETS is the binding for public/.", "Choose another name."),
    ...tables.flatMap(({ name }) =>
      when(
        /^(sqlite_|d1_migrations$)/.test(name),
        "reserved_name",
        `D1 keeps the table name ${name} for itself.`,
        "Choose another name.",
      ),
    ),
    ...allKinds.flatMap(({ name: kind, single }) =>
      when(
        single && namesOf(blueprint, kind).length > 1,
        "too_many_bindings",
        `There is more than one ${kind} binding.`,
        "Keep one, and use it for everything.",
      ),
    ),
    ...when(
      tablesIn(blueprint).length > 0 && namesOf(blueprint, "d1").length === 0,
      "unknown_reference",
      "There are tables but no d1 binding.",
      "Add one. For a table that lives in a Durable Object, set `object` to that binding's name.",
    ),
    ...tables.flatMap(({ name, object }) =>
      unresolved(`The table ${name}`, "durable_object binding", object, namesOf(blueprint, "durable_object")),
    ),
    ...bindings.flatMap((binding) => checkBinding(binding, blueprint)),
    ...triggers.flatMap((trigger) => checkTrigger(trigger, blueprint)),
    ...outbound.flatMap((host) =>
      when(
        /[\s/]/.test(host),
        "bad_host",
        `The outbound entry ${JSON.stringify(host)} is not a host.`,
        'Write a bare host, like api.example.com, or "*" when users or secrets supply it.',
      ),
    ),
  ];
}

const namesOf = ({ bindings }: Blueprint, kind: Binding["kind"]): string[] =>
  bindings.filter((binding) => binding.kind === kind).map(({ name }) => name);

function checkBinding(binding: Binding, blueprint: Blueprint): Finding[] {
  const { name, kind } = binding;
  const subject = `Binding ${name}`;
  return [
    ...when(
      name.length > MAX_BINDING_NAME,
      "name_too_long",
      `${subject} has too long a name.`,
      `Use at most ${MAX_BINDING_NAME} characters.`,
    ),
    ...when(
      kind !== "durable_object" && binding.class,
      "field_misplaced",
      `${subject} is a ${kind}, but has a class.`,
      "Remove class.",
    ),
    ...when(
      kind !== "durable_object" && binding.parts?.length,
      "field_misplaced",
      `${subject} is a ${kind}, but has parts.`,
      "Remove parts.",
    ),
    ...duplicates(`part of ${name}`, binding.parts ?? []),
    ...(kindOf(binding).check?.(binding, blueprint) ?? []),
  ];
}

function checkTrigger({ id, kind, schedule, binding, handler }: Trigger, blueprint: Blueprint): Finding[] {
  const subject = `Trigger ${id}`;
  const handled = missingField(kind !== "alarm" && !handler, subject, "handler", "Name it, like src/jobs.js#sweep.");
  if (kind === "cron") {
    return [
      ...handled,
      ...when(
        !isCron(schedule ?? ""),
        "bad_cron",
        `${subject} has no valid schedule: ${JSON.stringify(schedule ?? "")}.`,
        'Write five fields in UTC with single spaces, like "30 3 * * *". Name weekdays, SUN to SAT: as numbers, 1 is Sunday and there is no 0.',
      ),
    ];
  }
  const bindingKind = kind === "queue" ? "queue" : "durable_object";
  return [
    ...handled,
    ...missingField(!binding, subject, "binding", `Name the ${bindingKind} binding that it belongs to.`),
    ...unresolved(subject, `${bindingKind} binding`, binding, namesOf(blueprint, bindingKind)),
  ];
}
