import { z } from "zod";
import type { Binding } from "../domain/binding.ts";
import { splitExportRef } from "../domain/blueprint.ts";
import type { Finding } from "../domain/finding.ts";
import { list, name } from "./config-fields.ts";
import { defineKind } from "./kind.ts";

export const classNameOf = (binding: Binding): string => splitExportRef(binding.class ?? "").name;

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
    check: checkClass,
    generateConfig: ({ bindings, classMigrations }) => ({
      durable_objects:
        bindings.length > 0
          ? { bindings: bindings.map((binding) => ({ name: binding.name, class_name: classNameOf(binding) })) }
          : undefined,
      migrations: classMigrations,
    }),
    type(binding) {
      const { file, name } = splitExportRef(binding.class ?? "");
      return `DurableObjectNamespace<import(${JSON.stringify(file.replace(/^src\//, "../"))}).${name}>`;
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
          async ({ name, class_name }) => [name, await reader.objects(class_name)] as const,
        );
        return Object.fromEntries(await Promise.all(contents));
      },
    },
    // A class's objects belong to its Worker, so each environment has its own.
    provisioning: { resource: null, config: null },
    notes: { engineer: "durable-objects", production: null, readme: null },
  },
);
