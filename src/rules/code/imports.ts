import { posix } from "node:path";
import { type AnyNode, type Program, tokenizer, tokTypes } from "acorn";
import { full } from "acorn-walk";
import type { Files } from "../../domain/spec.ts";
import { fixedString, isHtmlFile, lineOf, loadingTags, parseScript, type Script, scriptsOf } from "./syntax.ts";

/** `specifier` is undefined when it is computed at run time. */
export type Import = { specifier: string | undefined; kind: "import" | "require"; line: number };

export function importsOf(script: Script): Import[] {
  const parsed = parseScript(script);
  return "program" in parsed ? importsInTree(parsed.program) : importsInTokens(script);
}

/** For code that does not parse: strings after `from`, `import`, `import(` and `require(`, as far as it can be read. */
function importsInTokens({ source, line }: Script): Import[] {
  const imports: Import[] = [];
  let lead = "";
  try {
    for (const token of tokenizer(source, { ecmaVersion: "latest", locations: true })) {
      const text = source.slice(token.start, token.end);
      if (token.type === tokTypes.string && /^(from|import\(?|require\()$/.test(lead)) {
        const kind = lead === "require(" ? "require" : "import";
        imports.push({ specifier: text.slice(1, -1), kind, line: line - 1 + (token.loc?.start.line ?? 1) });
      }
      lead = text === "(" ? lead + text : text;
    }
  } catch {
    // The syntax error is the compiler check's to report.
  }
  return imports;
}

function importsInTree(program: Program): Import[] {
  const imports: Import[] = [];
  const add = (kind: Import["kind"], node: AnyNode): void => {
    imports.push({ specifier: fixedString(node), kind, line: lineOf(node) });
  };
  full(program, (node) => {
    if ("source" in node && node.source) add("import", node.source);
    if (node.type === "CallExpression" && node.callee.type === "Identifier" && node.callee.name === "require") {
      if (node.arguments[0] && fixedString(node.arguments[0]) !== undefined) add("require", node.arguments[0]);
    }
  });
  return imports;
}

export const isRemoteUrl = (url: string): boolean => /^\s*(https?:|[/\\]{2})/i.test(url);

/** The app-relative file that a specifier names, or undefined for a package or URL. In a page, `/` is `public/`. */
export function resolveImport(from: string, specifier: string): string | undefined {
  const inBrowser = from.startsWith("public/");
  const path = inBrowser ? specifier.replace(/[?#].*$/s, "") : specifier;
  if (/^\.\.?\//.test(path)) return posix.join(posix.dirname(from), path);
  return inBrowser && path.startsWith("/") && !isRemoteUrl(path) ? posix.join("public", path) : undefined;
}

/** The app's own files that this one imports or, for a page, loads. */
export function localImports(path: string, source: string): string[] {
  const imported = scriptsOf(path, source).flatMap((script) => importsOf(script).map(({ specifier }) => specifier));
  const files = [...imported, ...(isHtmlFile(path) ? loadedUrls(source) : [])].flatMap(
    (specifier) => (specifier && resolveImport(path, specifier)) || [],
  );
  return [...new Set(files)];
}

/** These files, and all that they import or load in turn. */
export function withImports(paths: readonly string[], sources: Files): string[] {
  const reached = new Set(paths);
  for (const path of reached) for (const imported of localImports(path, sources[path] ?? "")) reached.add(imported);
  return [...reached];
}

function loadedUrls(html: string): string[] {
  return loadingTags(html)
    .flatMap(({ attributes }) => attributes.src ?? (attributes.rel === "stylesheet" ? attributes.href : "") ?? "")
    .filter((url) => url !== "" && !/^[a-z]+:/i.test(url))
    .map((url) => (url.startsWith("/") ? url : `./${url}`));
}

/** The names that a module exports. Undefined when they cannot be told: it does not parse, or has `export *`. */
export function exportedNames(source: string): string[] | undefined {
  const parsed = parseScript({ source, line: 1 });
  if (!("program" in parsed)) return undefined;
  const { body } = parsed.program;
  if (body.some((node) => node.type === "ExportAllDeclaration" && !node.exported)) return undefined;
  return body.flatMap((node) => {
    if (node.type === "ExportDefaultDeclaration") return ["default"];
    if (node.type === "ExportAllDeclaration") return declaredNames(node.exported);
    if (node.type !== "ExportNamedDeclaration") return [];
    return [node.declaration, ...node.specifiers.map(({ exported }) => exported)].flatMap(declaredNames);
  });
}

export function declaredNames(node: AnyNode | null | undefined): string[] {
  switch (node?.type) {
    case "Identifier":
      return [node.name];
    case "Literal":
      return [String(node.value)];
    case "FunctionDeclaration":
    case "ClassDeclaration":
    case "VariableDeclarator":
      return declaredNames(node.id);
    case "VariableDeclaration":
      return node.declarations.flatMap(declaredNames);
    case "ObjectPattern":
      return node.properties.flatMap((property) =>
        declaredNames(property.type === "Property" ? property.value : property),
      );
    case "ArrayPattern":
      return node.elements.flatMap(declaredNames);
    case "AssignmentPattern":
      return declaredNames(node.left);
    case "RestElement":
      return declaredNames(node.argument);
    default:
      return [];
  }
}
