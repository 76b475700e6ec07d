import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { describeFindings, type Finding } from "../domain/finding.ts";
import type { Journal } from "../domain/journal.ts";
import type { AppSpec } from "../domain/spec.ts";
import { isFactoryFile } from "../rules/code/factory-files.ts";
import { isVendored, listedPaths } from "../rules/code/vendored.ts";
import {
  type Grant,
  judgeOwnership,
  judgeRead,
  judgeSearch,
  judgeWrite,
  READS_BEFORE_WRITING,
} from "../rules/code/write-policy.ts";
import { realAppPath, visibleFiles } from "./app-folder.ts";
import { type Readable, readFile, readingTools, searchFiles } from "./code-readers.ts";
import { lookUpTool } from "./look-up.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

export type FileToolOptions = Omit<Grant, "readsLeft"> & {
  journal: Pick<Journal, "append" | "put">;
  dir: string;
  attempt: number;
  /** What look_up gives. It must hold no hidden scenario. */
  spec?: AppSpec;
  /** False withdraws read_file, search_files and look_up. */
  reading: boolean;
  /** While this holds, the factory's own files are not shown: reading them first costs a turn, and lengthens every later one. */
  byNotesAlone?(): boolean;
};

export type FileTools = { tools: AgentTool[]; close(): void };

const NOT_SHOWN_YET = "(Generated and tested. Until your first check, the notes are all that is shown of it.)";

const ok = (text: string): ToolResult => ({ verdict: "ok", text });
const error = (text: string): ToolResult => ({ verdict: "error", text });

/** A builder's only way to the app's files. Every call is judged by the write policy before it acts. */
export function createFileTools(options: FileToolOptions): FileTools {
  const { journal, dir, role, task, attempt, owns, frozen, handLines } = options;
  let grant: Grant | undefined = { role, task, owns, frozen, handLines, readsLeft: READS_BEFORE_WRITING };

  function refusal(tool: string, findings: Finding[]): ToolResult | undefined {
    if (findings.length === 0) return undefined;
    for (const finding of findings) journal.append({ type: "action.refused", task, attempt, role, tool, finding });
    return { verdict: "refused", text: `Refused; nothing changed.\n${describeFindings(findings)}` };
  }

  /** Runs `act` on the real path, once `judge` allows it. */
  function atPath(tool: string, asked: string, judge: typeof judgeRead, act: (path: string) => ToolResult): ToolResult {
    let path: string;
    try {
      path = grant ? realAppPath(dir, asked) : asked;
    } catch {
      return error("That is not a usable path. Name a file inside the app, like src/name.js.");
    }
    return refusal(tool, judge(grant, path)) ?? act(path);
  }

  function contentOf(path: string): string | undefined {
    const file = join(dir, path);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : undefined;
  }

  const listed = [...owns, ...listedPaths(options.spec?.blueprint)];
  function shownOf(path: string): string | undefined {
    const text = contentOf(path);
    if (text !== undefined && options.byNotesAlone?.() && isFactoryFile(path)) return NOT_SHOWN_YET;
    return text !== undefined && isVendored(path, text, listed) ? "(A library. Its code is not shown.)" : text;
  }
  const readable: Readable = { paths: () => visibleFiles(dir), textOf: shownOf };

  function spendingRead<Result>(result: Result): Result {
    if (grant) grant.readsLeft -= 1;
    return result;
  }

  function change(tool: string, path: string, after: string | null): ToolResult {
    const refused = refusal(tool, judgeWrite(grant, { path, before: contentOf(path), after }));
    if (refused) return refused;
    const file = join(dir, path);
    if (after === null) rmSync(file);
    else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, after);
    }
    journal.append({ type: "file.written", task, attempt, path, blob: after === null ? null : journal.put(after) });
    if (grant) grant.readsLeft = Number.POSITIVE_INFINITY;
    return ok(`${after === null ? "Deleted" : "Wrote"} ${path}.`);
  }

  function edit(path: string, old: string, replacement: string): ToolResult {
    const before = contentOf(path);
    if (before === undefined) return error(`There is no file ${path}. Create it with write_file.`);
    // A file checked out on Windows has CRLF line ends, which a model does not reproduce.
    const crlf = before.includes("\r\n") && !before.includes(old);
    const asInFile = (text: string): string => (crlf ? text.replace(/\r?\n/g, "\r\n") : text);
    const pieces = before.split(asInFile(old));
    if (pieces.length === 2) return change("edit_file", path, pieces.join(asInFile(replacement)));
    return error(
      pieces.length < 2
        ? `${path} does not contain that text. Copy old exactly, spaces included, or use write_file.`
        : `That text occurs ${pieces.length - 1} times in ${path}. Add neighbouring lines until it occurs once.`,
    );
  }

  const remove = (path: string): ToolResult =>
    contentOf(path) === undefined ? error(`There is no file ${path}.`) : change("delete_file", path, null);

  const path = z.string();
  const readers = [
    ...readingTools(
      (asked) => atPath("read_file", asked, judgeRead, (real) => spendingRead(readFile(readable, real))),
      (text) => refusal("search_files", judgeSearch(grant)) ?? spendingRead(searchFiles(readable, text)),
    ),
    lookUpTool(options.spec, () => refusal("look_up", judgeSearch(grant)) ?? spendingRead(undefined)),
  ];
  const writers = [
    agentTool({
      name: "write_file",
      description: "Write the whole of a file that you own.",
      input: z.object({ path, content: z.string() }),
      run: (input) =>
        atPath("write_file", input.path, judgeOwnership, (real) => change("write_file", real, input.content)),
    }),
    agentTool({
      name: "edit_file",
      description: "Replace old, which must occur exactly once, with new.",
      input: z.object({ path, old: z.string().min(1), new: z.string() }),
      run: (input) => atPath("edit_file", input.path, judgeOwnership, (real) => edit(real, input.old, input.new)),
    }),
    agentTool({
      name: "delete_file",
      description: "Delete a file that you own.",
      input: z.object({ path }),
      run: (input) => atPath("delete_file", input.path, judgeOwnership, remove),
    }),
  ];

  return {
    tools: options.reading ? [...readers, ...writers] : writers,
    close() {
      grant = undefined;
    },
  };
}
