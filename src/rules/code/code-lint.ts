import type { AnyNode, MemberExpression, Node, Program } from "acorn";
import { findNodeAt, full } from "acorn-walk";
import { CURRENT_MODELS_HINT, retirementOf } from "../../bindings/ai-models.ts";
import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import { type Import, importsOf, isRemoteUrl, resolveImport } from "./imports.ts";
import { findSqlClock, SQL_CLOCK_HINT } from "./sql-text.ts";
import { fixedString, isHtmlFile, lineAt, lineOf, loadingTags, parseScript, scriptsOf } from "./syntax.ts";

type Problem = { code: Code; line: number; what: string; hint: string };

/** Cloudflare refuses more on every plan. The local runtime does not. */
const MAX_PBKDF2_ITERATIONS = 100_000;

/** What would work on this machine but not once deployed, or would make the app depend on outside code. */
export function lintSource(path: string, source: string): Finding[] {
  const inBrowser = path.startsWith("public/");
  const inScripts = scriptsOf(path, source).flatMap((script) => {
    const imports = importsOf(script).flatMap((found) => importProblems(path, found));
    const parsed = inBrowser ? undefined : parseScript(script);
    if (!parsed || !("program" in parsed)) return imports;
    const { program } = parsed;
    const hashes = /PBKDF2/i.test(source) ? costlyHashes(program) : [];
    return [...imports, ...sqlClocks(program), ...hashes, ...retiredModels(program), ...stateSharedByObjects(program)];
  });
  return [...inScripts, ...(inBrowser ? remoteLoads(path, source) : [])].map(({ code, line, what, hint }) => ({
    code,
    message: `${path}:${line} ${what}.`,
    hint,
    file: path,
  }));
}

function importProblems(path: string, { specifier, kind, line }: Import): Problem[] {
  const problem = (code: Code, what: string, hint: string): Problem[] => [{ code, line, what, hint }];
  const root = path.startsWith("public/") ? "public/" : "src/";
  if (specifier === undefined) {
    return problem("computed_import", "imports a computed name", 'Name the file in full, like import("./part.js").');
  }
  if (root === "src/" && kind === "import" && specifier === "cloudflare:workers") return [];
  if (root === "public/" && isRemoteUrl(specifier)) return [remote(line, specifier)];
  const target = resolveImport(path, specifier);
  if (target === undefined) {
    return problem(
      "package_import",
      `imports ${JSON.stringify(specifier)}, but the app has no packages`,
      "Use web APIs (crypto.subtle hashes and signs; PBKDF2 replaces bcrypt). Import your own files as ./name.js, and libraries from vendor/.",
    );
  }
  if (!target.startsWith(root)) {
    return problem(
      "import_outside",
      `imports ${JSON.stringify(specifier)}, which is outside ${root}`,
      "The Worker (src/) and the browser (public/) each import only from their own folder.",
    );
  }
  if (kind === "require") return problem("require_call", "calls require()", "This is an ES module. Use import.");
  if (/\.m?js$/.test(target)) return [];
  return problem(
    "import_not_js",
    `imports ${JSON.stringify(specifier)}, which does not end in .js`,
    "Nothing is bundled. Write the file's whole name, like ./part.js, and keep data and markup in .js modules.",
  );
}

function sqlClocks(program: Program): Problem[] {
  const problems: Problem[] = [];
  full(program, (node) => {
    const text =
      node.type === "TemplateLiteral" ? node.quasis.map(({ value }) => value.cooked).join("?") : fixedString(node);
    // `new Date()` in a page's script, or "the time()" in prose, is not SQL.
    const looksLikeSql =
      text &&
      /\b(SELECT|UPDATE|INSERT|DELETE|WHERE|VALUES|AND|SET|DEFAULT)\b|^\s*(select|update|insert|delete|create)\s|'now'|CURRENT_|unixepoch/.test(
        text,
      );
    const clock = looksLikeSql && !/<\/\w+>/.test(text) ? findSqlClock(text) : undefined;
    if (!clock) return;
    problems.push({
      code: "sql_clock",
      line: lineOf(node),
      what: `reads SQL's clock (${clock.text})`,
      hint: SQL_CLOCK_HINT,
    });
  });
  return problems;
}

function retiredModels(program: Program): Problem[] {
  const problems: Problem[] = [];
  full(program, (node) => {
    const model = fixedString(node);
    const day = model?.startsWith("@") && retirementOf(model);
    if (!day) return;
    const what = `names the Workers AI model ${model}, which Cloudflare retired on ${day}`;
    problems.push({ code: "ai_model_retired", line: lineOf(node), what, hint: CURRENT_MODELS_HINT });
  });
  return problems;
}

function costlyHashes(program: Program): Problem[] {
  const constants = new Map<string, AnyNode>();
  const counts: AnyNode[] = [];
  full(program, (node) => {
    if (node.type === "VariableDeclarator" && node.id.type === "Identifier" && node.init)
      constants.set(node.id.name, node.init);
    if (node.type === "AssignmentPattern" && node.left.type === "Identifier") constants.set(node.left.name, node.right);
    if (node.type === "Property" && node.key.type === "Identifier" && node.key.name === "iterations")
      counts.push(node.value);
  });
  const numberOf = (node: AnyNode | undefined, depth = 0): number => {
    if (node?.type === "Literal") return Number(node.value);
    if (node?.type === "Identifier" && depth < 5) return numberOf(constants.get(node.name), depth + 1);
    if (node?.type !== "BinaryExpression" || !["*", "**"].includes(node.operator)) return Number.NaN;
    const [left, right] = [numberOf(node.left, depth), numberOf(node.right, depth)];
    return node.operator === "*" ? left * right : left ** right;
  };
  return counts
    .filter((node) => numberOf(node) > MAX_PBKDF2_ITERATIONS)
    .map((node) => ({
      code: "pbkdf2_over_cap",
      line: lineOf(node),
      what: `asks PBKDF2 for ${numberOf(node)} iterations`,
      hint: `Use ${MAX_PBKDF2_ITERATIONS}. Cloudflare refuses more, although a local run does not.`,
    }));
}

/** A Durable Object's class, or a part of one, which is a mixin whose class uses `this.ctx`. */
function definesObject(statement: AnyNode): boolean {
  if (statement.type === "ClassDeclaration") {
    return statement.superClass?.type === "Identifier" && statement.superClass.name === "DurableObject";
  }
  const usesContext = (_: string, node: Node): boolean => {
    const { type, object, property } = node as MemberExpression;
    return (
      type === "MemberExpression" && object.type === "ThisExpression" && "name" in property && property.name === "ctx"
    );
  };
  const mixin = findNodeAt(statement, undefined, undefined, "ClassExpression")?.node;
  return mixin !== undefined && findNodeAt(mixin, undefined, undefined, usesContext) !== undefined;
}

/** Objects of one class may share a process. `??=` and `||=` are left alone: they fill a cache once. */
function stateSharedByObjects(program: Program): Problem[] {
  const statements = program.body.map((node) => (node.type === "ExportNamedDeclaration" && node.declaration) || node);
  const namesOf = (patterns: readonly AnyNode[]): string[] =>
    patterns.flatMap((node) => (node.type === "Identifier" ? [node.name] : []));
  const shared = statements.flatMap((node) =>
    node.type === "VariableDeclaration" ? namesOf(node.declarations.map(({ id }) => id)) : [],
  );
  return statements.flatMap((statement) => {
    if (!definesObject(statement)) return [];
    const own = new Set<string>();
    const assigned: AnyNode[] = [];
    full(statement, (node) => {
      if (node.type === "VariableDeclarator") for (const name of namesOf([node.id])) own.add(name);
      if ("params" in node) for (const name of namesOf(node.params)) own.add(name);
      if (node.type === "UpdateExpression") assigned.push(node.argument);
      if (node.type === "AssignmentExpression" && !["??=", "||="].includes(node.operator)) assigned.push(node.left);
    });
    return assigned.flatMap((node) =>
      namesOf([node])
        .filter((name) => shared.includes(name) && !own.has(name))
        .map((name) => ({
          code: "shared_object_state",
          line: lineOf(node),
          what: `sets the module's variable ${name} inside a Durable Object, where other objects would see it`,
          hint: "Keep it in ctx.storage, or in a field of the object.",
        })),
    );
  });
}

function remoteLoads(path: string, source: string): Problem[] {
  if (path.endsWith(".css")) return remoteStyles(source, 1);
  if (!isHtmlFile(path)) return [];
  return loadingTags(source).flatMap(({ name, attributes, content, line }) => {
    if (name === "style") return remoteStyles(content, line);
    const loads = /\b(stylesheet|modulepreload)\b/i.test(attributes.rel ?? "");
    const url = name === "script" ? attributes.src : loads && attributes.href;
    return url && isRemoteUrl(url) ? [remote(line, url)] : [];
  });
}

function remoteStyles(css: string, firstLine: number): Problem[] {
  return [...css.matchAll(/\/\*.*?\*\/|@import\s*(?:url\(\s*)?["']?([^"')\s]+)/gis)].flatMap(({ 1: url, index }) =>
    url && isRemoteUrl(url) ? [remote(firstLine - 1 + lineAt(css, index), url)] : [],
  );
}

const remote = (line: number, url: string): Problem => ({
  code: "remote_asset",
  line,
  what: `loads ${JSON.stringify(url)} from another origin`,
  hint: "Pages are tested with no network. Use /base.css, system fonts and your own files in public/.",
});
