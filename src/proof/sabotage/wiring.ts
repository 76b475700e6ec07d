import { posix } from "node:path";
import { type Blueprint, splitExportRef } from "../../domain/blueprint.ts";
import type { FileContents } from "../../store/files/trees.ts";
import type { Break } from "./breaks.ts";

/** The variable that names a world's break, so that one load of the app serves them all. */
export const BREAK_VARIABLE = "WORKERWRIGHT_BREAK";

const WRAPPERS = `
const isOn = (id, context) => context?.env?.${BREAK_VARIABLE} === id;

async function open_guard(run) {
  try {
    const verdict = await run();
    if (verdict && !(verdict instanceof Response) && !(verdict instanceof Error)) return verdict;
  } catch {}
  return true;
}

async function blank_answer(run) {
  const response = await run();
  if (response.status === 101) return response;
  await response.body?.cancel();
  const headers = new Headers(response.headers);
  headers.delete("Content-Length");
  return new Response(null, { status: response.status, headers });
}
`;

type Hook = Break & { file: string; name: string };

function hookOf(broken: Break, { routes, schemes }: Blueprint): Hook[] {
  const ref =
    broken.kind === "open_guard"
      ? schemes.find(({ name }) => name === broken.target)?.guard
      : routes.find(({ id }) => broken.kind === "blank_answer" && id === broken.target)?.handler;
  return ref ? [{ ...broken, ...splitExportRef(ref) }] : [];
}

function standIn(original: string, hooks: readonly Hook[]): string {
  const from = JSON.stringify(`./${posix.basename(original)}`);
  const exports = [...Map.groupBy(hooks, ({ name }) => name)].map(([name, sharing], index) => {
    const cases = sharing.map(
      ({ id, kind }) => `  if (isOn(${JSON.stringify(id)}, args[0])) return ${kind}(() => real.${name}(...args));`,
    );
    return [
      `function hook${index}(...args) {`,
      ...cases,
      `  return real.${name}(...args);`,
      "}",
      `export { hook${index} as ${name} };`,
    ];
  });
  return [`import * as real from ${from};`, `export * from ${from};`, WRAPPERS, ...exports.flat()].join("\n");
}

/**
 * The app with a switch in front of each guard and handler. A module moves aside and a stand-in takes its name, so
 * this holds for any entry file, also one edited by hand.
 */
export function wireBreaks(files: FileContents, blueprint: Blueprint, breaks: readonly Break[]): FileContents {
  const wired = { ...files };
  const hooks = breaks.flatMap((broken) => hookOf(broken, blueprint));
  for (const [file, inFile] of Map.groupBy(hooks, (hook) => hook.file)) {
    const original = file.replace(/\.js$/, ".unbroken.js");
    wired[original] = files[file] ?? "";
    wired[file] = standIn(original, inFile);
  }
  return wired;
}
