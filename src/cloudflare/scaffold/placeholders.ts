import type { Blueprint } from "../../domain/blueprint.ts";
import type { Files } from "../../domain/spec.ts";
import { exportedName, promisedExports, type RefKind, refsOf } from "../../rules/blueprint/refs.ts";
import { PLACEHOLDER_MARKER } from "../../rules/code/factory-files.ts";
import { exportedNames } from "../../rules/code/imports.ts";
import { isHtmlFile, isScriptFile, parseScript } from "../../rules/code/syntax.ts";
import { commentText, lines } from "./literal.ts";

type ListedFile = Blueprint["files"][number];

/** One export: the lines above it, and its declaration under a given local name. */
type Stub = { comments: string[]; declare: (local: string) => string[]; isClass?: boolean };

const answer = (status: number, error: string): string =>
  `return Response.json({ error: "${error}" }, { status: ${status} });`;
const NOT_BUILT = answer(501, "Not built yet.");

/** Hooks that wrap every request act as the defaults do, so that built routes can be tested without them. */
const FUNCTIONS: Record<Exclude<RefKind, "class" | "part">, { parameters: string; body: string }> = {
  Handler: { parameters: "{ request, env, ctx, url, params, body, auth }", body: NOT_BUILT },
  Guard: { parameters: "{ request, env, params }", body: NOT_BUILT },
  Middleware: { parameters: "context, next", body: "return next();" },
  ErrorHandler: { parameters: "error, context", body: "return undefined;" },
  CronHandler: { parameters: "{ controller, env, ctx }", body: "return undefined;" },
  QueueHandler: { parameters: "{ batch, env, ctx }", body: "batch.ackAll();" },
};

/**
 * What must be written over `current` for the app to start: each listed file that it lacks, and each of its modules
 * that lacks a promised export, with a stub added.
 */
export function placeholderFiles(blueprint: Blueprint, current: Files = {}): Files {
  return Object.fromEntries(
    blueprint.files.flatMap((file) => {
      const source = current[file.path];
      const text = source === undefined ? newFile(blueprint, file) : withMissingExports(blueprint, file, source);
      return text === source ? [] : [[file.path, text]];
    }),
  );
}

function newFile(blueprint: Blueprint, file: ListedFile): string {
  const { path, purpose } = file;
  const notice = `${PLACEHOLDER_MARKER}: replace this whole file. ${commentText(purpose)}`;
  if (isScriptFile(path)) return lines(`// ${notice}`, stubLines([...stubsOf(blueprint, file)], ""));
  if (isHtmlFile(path)) return pageSource(notice);
  if (path.endsWith(".css")) return lines(`/* ${notice} */`);
  if (path.endsWith(".svg"))
    return lines(`<svg xmlns="http://www.w3.org/2000/svg"><!-- ${PLACEHOLDER_MARKER} --></svg>`);
  return lines(/\.(json|webmanifest)$/.test(path) ? JSON.stringify({ notice }) : notice);
}

function withMissingExports(blueprint: Blueprint, file: ListedFile, source: string): string {
  const present = file.path.startsWith("src/") ? exportedNames(source) : undefined;
  const missing = present ? promisedExports(blueprint, file.path).filter((name) => !present.includes(name)) : [];
  if (missing.length === 0) return source;
  const stubs = [...stubsOf(blueprint, file)].filter(([name]) => missing.includes(name));
  const notice = `// ${PLACEHOLDER_MARKER}: write ${missing.join(", ")} below, and remove this line.`;
  return lines(source.trimEnd(), "", notice, stubLines(stubs, source));
}

function stubsOf(blueprint: Blueprint, file: ListedFile): Map<string, Stub> {
  const stubs = new Map<string, Stub>();
  for (const entry of file.exports) {
    const name = exportedName(entry);
    if (name) stubs.set(name, helperStub(entry));
  }
  for (const { name, kind, usedBy } of refsOf(blueprint).filter((ref) => ref.file === file.path)) {
    if (kind === "class") stubs.set(name, classStub);
    else stubs.set(name, kind === "part" ? partStub : functionStub(kind, usedBy === "notFound"));
  }
  return stubs;
}

/** A name that is taken, or cannot be declared at all (`delete`), is exported from a local of another name. */
function stubLines(stubs: [string, Stub][], source: string): string[] {
  const taken = new Set([...(source.match(/[\w$]+/g) ?? []), "DurableObject", "Error", "Response", "undefined"]);
  const needsBase = stubs.some(([, { isClass }]) => isClass) && !/import\s*\{[^}]*\bDurableObject\b/.test(source);
  const declarations = stubs.flatMap(([name, { comments, declare }]) => {
    if (taken.has(name) || "error" in parseScript({ source: `let ${name};`, line: 1 })) {
      return ["", ...comments, ...declare(`${name}Stub`), `export { ${name}Stub as ${name} };`];
    }
    return ["", ...comments, `export ${declare(name).join("\n")}`];
  });
  return [...(needsBase ? ['import { DurableObject } from "cloudflare:workers";'] : []), ...declarations];
}

const helperStub = (entry: string): Stub => ({
  comments: [`// ${commentText(entry)}`, "/** @type {any} */"],
  declare: (local) => [`const ${local} = () => {`, '  throw new Error("Not built yet.");', "};"],
});

function functionStub(kind: keyof typeof FUNCTIONS, isNotFound: boolean): Stub {
  const { parameters, body } = FUNCTIONS[kind];
  return {
    comments: [`/** @type {${kind}} */`],
    declare: (local) => [
      `async function ${local}(${parameters}) {`,
      `  ${isNotFound ? answer(404, "Not found.") : body}`,
      "}",
    ],
  };
}

const classStub: Stub = {
  isClass: true,
  comments: ["/** @extends {DurableObject<Env>} */"],
  declare: (local) => [
    `class ${local} extends DurableObject {`,
    "  async fetch(request) {",
    `    ${NOT_BUILT}`,
    "  }",
    "}",
  ],
};

const partStub: Stub = {
  comments: [],
  declare: (local) => [`const ${local} = (Base) => class extends Base {};`],
};

const pageSource = (notice: string): string =>
  lines(
    "<!doctype html>",
    `<!-- ${notice} -->`,
    '<html lang="en">',
    "  <head>",
    '    <meta charset="utf-8">',
    '    <meta name="viewport" content="width=device-width, initial-scale=1">',
    "    <title>Not built yet</title>",
    '    <link rel="stylesheet" href="/base.css">',
    "  </head>",
    "  <body>",
    '    <header><a class="brand" href="/">Name</a><nav aria-label="Main"></nav></header>',
    '    <main><div class="hero"><h1>Not built yet</h1><p class="lede">What this page is for.</p></div></main>',
    "  </body>",
    "</html>",
  );
