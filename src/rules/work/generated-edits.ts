import type { Fault } from "../../domain/errors.ts";
import { KIT_FILES } from "../../domain/kit.ts";
import { OWN_ROUTES } from "../code/factory-files.ts";
import { countRemoved, type LineRecord, type LinesByFile } from "./line-record.ts";

const ENTRY = "src/index.js";
const VISION_COPY = "spec/vision.md";
const MODULE_IMPORT = /^import \* as \w+ from "(.+)";$/;

const ADVICE: Record<string, string> = {
  [ENTRY]: `A route of your own belongs in ${OWN_ROUTES}, as \`export default [{ method: "GET", path: "/ping", handler: () => new Response("pong") }]\`. If you renamed a file, rename it in spec/blueprint.json too.`,
  [VISION_COPY]: "It is only a copy: make the change in the vision that you build from.",
};

type Folder = {
  lines: LinesByFile;
  handLines: LinesByFile;
  record: LineRecord | undefined;
  /** The entry as the app's own blueprint would give it. */
  entry: string;
  vision: string;
};

const isReplaced = (path: string): boolean =>
  path === ENTRY || path === VISION_COPY || KIT_FILES.has(path) || /^src\/factory\/.*\.[jt]s$/.test(path);

function lostFrom(path: string, { lines, handLines, record, entry, vision }: Folder): string | undefined {
  const own = lines[path] ?? [];
  const next = path === VISION_COPY ? vision : path === ENTRY ? entry : "";
  const byHand = handLines[path] ?? [];
  // An import that follows a rename in the blueprint comes back by itself.
  const comesBack = (line: string): boolean =>
    next.includes(line.trim()) || next.includes(`from "${MODULE_IMPORT.exec(line)?.[1]}";`);
  // An app from before the record may have lost its history too. An address that the blueprint lacks still shows.
  const isForeignRoute = (line: string): boolean =>
    !record &&
    path === ENTRY &&
    [...line.matchAll(/["'](\/[^"']*)["']/g)].some(([, url]) => !entry.includes(`"${url}"`));
  const added = byHand.find((line) => !comesBack(line)) ?? own.find(isForeignRoute);
  if (added) return `the line \`${added.trim().slice(0, 120)}\``;
  const removed = record && path !== VISION_COPY ? countRemoved(record, path, own) : 0;
  return removed > byHand.length ? "lines taken out" : undefined;
}

/** Why a build must not go on: it would write over a person's edit to a file that every build replaces. */
export function editToGeneratedFile(folder: Folder): Fault | undefined {
  for (const path of Object.keys(folder.lines).filter(isReplaced)) {
    const lost = lostFrom(path, folder);
    if (!lost) continue;
    const advice = ADVICE[path] ?? "Put what you need in a file of your own.";
    return {
      code: "generated_file_edited",
      message: `${path} is written anew by every build, which would lose your edit: ${lost}. Your folder is untouched.`,
      hint: `${advice} Then undo the edit or delete ${path}, and run the command again.`,
    };
  }
  return undefined;
}
