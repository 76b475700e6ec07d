import { parseScript } from "../code/syntax.ts";
import { declaredBy } from "./statements.ts";

const KEYWORD = "export";

/** QuickJS exports no name that `export const [a, b] = …` declares. This says the same in a way that it does, on the same lines. */
export function withPlainExports(source: string): string {
  const parsed = parseScript({ source, line: 1 });
  if ("error" in parsed) return source;
  return parsed.program.body.reduce((text, node) => {
    const declaration = node.type === "ExportNamedDeclaration" ? node.declaration : undefined;
    if (declaration?.type !== "VariableDeclaration") return text;
    if (declaration.declarations.every(({ id }) => id.type === "Identifier")) return text;
    const unmarked = text.slice(0, node.start) + " ".repeat(KEYWORD.length) + text.slice(node.start + KEYWORD.length);
    return `${unmarked}\nexport { ${declaredBy(declaration).join(", ")} };`;
  }, source);
}
