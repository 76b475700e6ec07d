import type { Comment, Program } from "acorn";
import { full } from "acorn-walk";
import type { Files } from "../../domain/spec.ts";
import { declaredNames } from "../../rules/code/imports.ts";
import { inPlace, isScriptFile, lineOf, parseScript, scriptsOf } from "../../rules/code/syntax.ts";
import type { Side, Surroundings } from "./diagnostics.ts";

/** One script as the compiler gets it. A page's inline scripts get a `name` each, and keep their lines. */
export type Unit = { name: string; file: string; text: string; program: Program; comments: Comment[] };

export type SyntaxFault = { file: string; error: string };

export function unitsOf(files: Files): { units: Unit[]; faults: SyntaxFault[] } {
  const units: Unit[] = [];
  const faults: SyntaxFault[] = [];
  for (const [file, source] of Object.entries(files)) {
    for (const [index, script] of scriptsOf(file, source).entries()) {
      const parsed = parseScript(script);
      const name = isScriptFile(file) ? file : `${file}.${index}.js`;
      if ("error" in parsed) faults.push({ file, error: parsed.error });
      else units.push({ name, file, text: inPlace(script), ...parsed });
    }
  }
  return { units, faults };
}

/** A wrong type name in JSDoc harms nothing. `column` counts from 1. */
export function isInComment({ comments }: Unit, line: number, column: number): boolean {
  return comments.some(({ loc }) => {
    if (!loc) return false;
    const fromStart = line - loc.start.line || column - 1 - loc.start.column;
    const toEnd = loc.end.line - line || loc.end.column - column;
    return fromStart >= 0 && toEnd >= 0;
  });
}

/** Service workers have these, and the compiler's DOM library does not. */
const SERVICE_WORKER_GLOBALS = ["clients", "importScripts", "registration", "skipWaiting"];

export function surroundingsOf(side: Side, units: readonly Unit[], given: readonly string[] = []): Surroundings {
  const assigned = new Set<string>();
  const globals = new Set([...given, ...(side === "browser" ? SERVICE_WORKER_GLOBALS : [])]);
  for (const { program, text } of units) {
    full(program, (node) => {
      if (node.type === "UnaryExpression" && node.operator === "typeof" && node.argument.type === "Identifier") {
        // Code that asks `typeof BarcodeDetector` is ready for the answer.
        if (new RegExp(`typeof ${node.argument.name}\\s*[!=]==?\\s*.undefined`).test(text))
          globals.add(node.argument.name);
      }
      if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return;
      const { object, property } = node.left;
      if (property.type !== "Identifier") return;
      assigned.add(property.name);
      if (object.type === "Identifier" && ["window", "globalThis", "self"].includes(object.name))
        globals.add(property.name);
    });
    const isClassic = side === "browser" && !program.body.some(({ type }) => /^(Import|Export)/.test(type));
    for (const name of isClassic ? program.body.flatMap(declaredNames) : []) globals.add(name);
  }
  return { side, assigned, globals };
}

/** Each `env.NAME` and `this.env.NAME`. The compiler misses those where `env` is an untyped parameter. */
export function envReads({ program }: Unit): { name: string; line: number }[] {
  const reads: { name: string; line: number }[] = [];
  full(program, (node) => {
    if (node.type !== "MemberExpression" || node.computed || node.property.type !== "Identifier") return;
    const holder = node.object.type === "MemberExpression" ? node.object.property : node.object;
    if (holder.type === "Identifier" && holder.name === "env" && /^[A-Z][A-Z0-9_]*$/.test(node.property.name)) {
      reads.push({ name: node.property.name, line: lineOf(node.property) });
    }
  });
  return reads;
}
