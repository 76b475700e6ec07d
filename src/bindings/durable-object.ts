import { z } from "zod";
import type { Binding } from "../domain/binding.ts";
import { type Blueprint, splitExportRef } from "../domain/blueprint.ts";
import type { Finding } from "../domain/finding.ts";
import { tablesIn } from "../domain/migrations.ts";
import { list, name } from "./config-fields.ts";
import { defineKind } from "./kind.ts";

export const classNameOf = (binding: Binding): string => splitExportRef(binding.class ?? "").name;

/** The class, then each of its parts. Empty for a binding of another kind. */
export const classRefsOf = (binding: Binding): string[] =>
  binding.class ? [binding.class, ...(binding.parts ?? [])] : [];

function importedType(ref: string): string {
  const { file, name } = splitExportRef(ref);
  return `import(${JSON.stringify(file.replace(/^src\//, "../"))}).${name}`;
}

/** Bindings of one class reach the same objects, so they cannot differ in what those hold or do. */
function checkSharing(binding: Binding, blueprint: Blueprint): Finding[] {
  const twin = blueprint.bindings.find((other) => other !== binding && other.class && other.class === binding.class);
  if (!twin || tablesIn(blueprint, binding.name).length + (binding.parts?.length ?? 0) === 0) return [];
  return [
    {
      code: "too_many_bindings",
      message: `Binding ${binding.name} has tables or parts, and shares its class with ${twin.name}.`,
      hint: "Keep one of the two, or give each a class of its own.",
    },
  ];
}

function checkClass(binding: Binding): Finding[] {
  const subject = `Binding ${binding.name}`;
  if (!binding.class) {
    return [{ code: "field_missing", message: `${subject} has no class.`, hint: "Name it, like src/room.js#Room." }];
  }
  if (classNameOf(binding) !== "default") return [];
  return [
    {
      code: "reserved_name",
      message: `${subject} has a class called default.`,
      hint: "Use a named export, like src/room.js#Room.",
    },
  ];
}

export const durableObject = defineKind(
  {
    durable_objects: z.object({ bindings: list(z.object({ name, class_name: name })) }).prefault({}),
    migrations: list(
      z.object({ tag: name, new_sqlite_classes: z.array(name).optional(), deleted_classes: z.array(name).optional() }),
    ),
  },
  {
    single: false,
    holdsData: true,
    takesWrites: true,
    check: (binding, blueprint) => [...checkClass(binding), ...checkSharing(binding, blueprint)],
    generateConfig: ({ bindings, classMigrations }) => ({
      durable_objects:
        bindings.length > 0
          ? { bindings: bindings.map((binding) => ({ name: binding.name, class_name: classNameOf(binding) })) }
          : undefined,
      migrations: classMigrations,
    }),
    type(binding) {
      const parts = (binding.parts ?? []).map((part) => `InstanceType<ReturnType<typeof ${importedType(part)}>>`);
      return `DurableObjectNamespace<${[importedType(binding.class ?? ""), ...parts].join(" & ")}>`;
    },
    sandbox({ durable_objects }) {
      const objects = durable_objects.bindings.map(({ name, class_name }) => ({ name, className: class_name }));
      return {
        objects,
        app: objects.map(({ name, className }) => ({ name, durableObjectNamespace: { className } })),
        // A Worker can put to sleep only the objects that it is bound to.
        host: objects.map(({ name, className }) => ({
          name: `APP_${name}`,
          durableObjectNamespace: { className, serviceName: "app" },
        })),
      };
    },
    dump: {
      section: "durableObjects",
      /** By object id: its keys and tables. */
      async read({ durable_objects }, reader) {
        const contents = durable_objects.bindings.map(
          async ({ name, class_name }) => [name, await reader.objects(class_name, name)] as const,
        );
        return Object.fromEntries(await Promise.all(contents));
      },
    },
    // A class's objects belong to its Worker, so each environment has its own.
    provisioning: { resource: null, config: null },
    notes: { engineer: "durable-objects", production: null, readme: null },
  },
);
