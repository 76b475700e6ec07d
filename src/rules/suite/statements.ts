import type { AnyNode, Program } from "acorn";
import { full, recursive } from "acorn-walk";
import type { Files } from "../../domain/spec.ts";
import type { Line } from "../../domain/suite.ts";
import { lineOf, parseScript } from "../code/syntax.ts";

/** A statement at the top of one of the tester's files. */
export type Statement = { file: string; text: string; from: number; to: number; declares: string[]; uses: string[] };

/** `name` is undefined for a whole module. */
type Imported = { file: string; name: string | undefined };
type Module = { statements: Statement[]; imports: Map<string, Imported> };

const skip = (): void => {};

/** The names that a statement declares at its own level. */
export function declaredBy(node: AnyNode): string[] {
  const names = node.type === "ExportDefaultDeclaration" ? ["default"] : [];
  const named = ({ id }: { id?: { name: string } | null }): void => void (id && names.push(id.name));
  const visitors = {
    VariablePattern: ({ name }: { name: string }) => void names.push(name),
    FunctionDeclaration: named,
    ClassDeclaration: named,
    Expression: skip,
  };
  if (node.type.endsWith("Declaration")) recursive(node, undefined, visitors);
  return names;
}

export function namesUsedIn(node: AnyNode): string[] {
  const names = new Set<string>();
  full(node, (inner) => inner.type === "Identifier" && names.add(inner.name));
  return [...names];
}

function importsOf({ body }: Program): Module["imports"] {
  const entries = body.flatMap((node) =>
    node.type === "ImportDeclaration"
      ? node.specifiers.map((specifier): [string, Imported] => {
          const file = String(node.source.value).replace(/^\.\//, "");
          if (specifier.type === "ImportDefaultSpecifier") return [specifier.local.name, { file, name: "default" }];
          const imported = specifier.type === "ImportSpecifier" ? specifier.imported : undefined;
          return [specifier.local.name, { file, name: imported?.type === "Identifier" ? imported.name : undefined }];
        })
      : [],
  );
  return new Map(entries);
}

function moduleOf(file: string, source: string): Module {
  const parsed = parseScript({ source, line: 1 });
  if ("error" in parsed) return { statements: [], imports: new Map() };
  const statements = parsed.program.body
    .filter(({ type }) => type !== "ImportDeclaration")
    .map((node) => ({
      file,
      text: source.slice(node.start, node.end),
      from: lineOf(node),
      to: node.loc?.end.line ?? 1,
      declares: declaredBy(node),
      uses: namesUsedIn(node),
    }));
  return { statements, imports: importsOf(parsed.program) };
}

/** The tester's files as statements, and which of them rest on which. */
export class Statements {
  readonly #modules: Map<string, Module>;

  constructor(sources: Files) {
    this.#modules = new Map(Object.entries(sources).map(([file, source]) => [file, moduleOf(file, source)]));
  }

  get all(): Statement[] {
    return [...this.#modules.values()].flatMap(({ statements }) => statements);
  }

  /** Several, where statements share the line. */
  at({ file, line }: Line): Statement[] {
    return this.#modules.get(file)?.statements.filter(({ from, to }) => from <= line && line <= to) ?? [];
  }

  /** The statements at a line, then every declaration that they use, however indirectly. */
  behind(line: Line): Statement[] {
    const found = new Set(this.at(line));
    for (const { file, uses } of found) {
      for (const name of uses) for (const statement of this.#declaring(file, name)) found.add(statement);
    }
    return [...found];
  }

  #declaring(file: string, local: string): Statement[] {
    const { file: home, name } = this.#modules.get(file)?.imports.get(local) ?? { file, name: local };
    const statements = this.#modules.get(home)?.statements ?? [];
    return statements.filter(({ declares }) => (name === undefined ? declares.length > 0 : declares.includes(name)));
  }
}
