import type { Blueprint } from "../../domain/blueprint.ts";
import { migratedBindings, objectMigrations } from "../../domain/migrations.ts";
import type { Files } from "../../domain/spec.ts";
import { blankSql } from "../../rules/code/sql-text.ts";
import { GENERATED_NOTICE, lines, quote } from "./literal.ts";

export const OBJECT_MIGRATIONS_FILE = "src/factory/object-migrations.js";

/** The runtime refuses a script that ends in a comment or an empty statement. */
function withoutEnding(sql: string): string {
  const code = blankSql(sql, { keepStrings: true });
  return sql.slice(0, code.split("").findLastIndex((character) => !/[\s;]/.test(character)) + 1);
}

const template = (text: string): string => `\`${text.replace(/[\\`]|\$\{/g, "\\$&")}\``;

/** A Worker cannot read migrations/, so its objects' SQL is copied into a module. Empty when no object has any. */
export function objectMigrationsModule(blueprint: Blueprint, files: Files): Files {
  const bindings = migratedBindings(blueprint, Object.keys(files));
  if (bindings.length === 0) return {};
  const entries = (binding: string): string[] =>
    Object.entries(objectMigrations(files, binding)).map(
      ([name, sql]) => `  ${quote(name)}: ${template(withoutEnding(sql.replaceAll("\r\n", "\n")))},`,
    );
  const source = lines(
    `// ${GENERATED_NOTICE}`,
    bindings.flatMap((name) => [
      "",
      `// Copied from migrations/${name}/.`,
      `export const ${name} = {`,
      ...entries(name),
      "};",
    ]),
  );
  return { [OBJECT_MIGRATIONS_FILE]: source };
}
