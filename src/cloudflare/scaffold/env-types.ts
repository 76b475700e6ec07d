import { kindOf } from "../../bindings/table.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import { commentText, GENERATED_NOTICE, lines, quote } from "./literal.ts";

/** Declares `Env`. `untyped` names are declared with no type, such as those that the user has added to the config. */
export function envTypes(blueprint: Blueprint, untyped: readonly string[] = []): string {
  const member = (purpose: string, declaration: string): string[] => [
    `    // ${commentText(purpose)}`,
    `    ${declaration};`,
  ];
  const typed = <Item extends { name: string }>(items: Item[]): Item[] =>
    items.filter(({ name }) => !untyped.includes(name));
  return lines(
    `// ${GENERATED_NOTICE}`,
    "declare namespace Cloudflare {",
    "  interface Env {",
    "    ASSETS: Fetcher;",
    typed(blueprint.bindings).flatMap((binding) =>
      member(binding.purpose, `${binding.name}: ${kindOf(binding).type(binding)}`),
    ),
    typed(blueprint.secrets).flatMap(({ name, optional, purpose }) =>
      member(purpose, `${name}${optional ? "?" : ""}: string`),
    ),
    untyped.map((name) => `    ${quote(name)}: Untyped;`),
    "  }",
    "}",
    "",
    "interface Env extends Cloudflare.Env {}",
  );
}
