import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { builderTools, type Workbench } from "../../src/agents/builder-tools.ts";
import { createFileTools, type FileToolOptions } from "../../src/agents/file-tools.ts";
import { createToolbox } from "../../src/agents/toolbox.ts";
import type { Role, ToolCall } from "../../src/domain/turn.ts";
import { READS_BEFORE_WRITING } from "../../src/rules/code/write-policy.ts";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";
import { scratchFolder, startModelRun } from "../support/model-run.ts";

type Action = {
  action: "read" | "write" | "edit" | "command";
  path?: string;
  content?: string;
  old?: string;
  command?: string;
};
type HookCase = Action & {
  id: string;
  role: Role;
  task_paths: string[];
  expected: "allow" | "refuse";
  why: string;
  setup?: {
    files?: Record<string, string>;
    symlinks?: Record<string, string>;
    prior_calls?: Action[];
    no_active_task?: boolean;
  };
};

const hooks: { read_budget: number; base_files: Record<string, string>; cases: HookCase[] } = JSON.parse(
  readFileSync(join(import.meta.dirname, "../cases/hooks.json"), "utf8"),
);

function openApp(options: Partial<FileToolOptions> = {}, extraFiles: Record<string, string> = {}) {
  const run = startModelRun({ WORKERWRIGHT_MODEL: "relay" });
  const dir = join(scratchFolder(), "app");
  for (const [path, content] of Object.entries({ ...hooks.base_files, ...extraFiles })) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  const place = { role: options.role ?? "engineer", task: "api", attempt: 1 };
  const grant = { owns: ["src/notes.js", "src/auth.js"], frozen: [], handLines: {}, reading: true };
  const files = createFileTools({ journal: run.journal, dir, ...place, ...grant, ...options });
  const conversation = { ...place, instructions: "", prompt: "", tools: files.tools, maxSteps: 1, verdict: "first" };
  const toolbox = createToolbox(run.journal, conversation);
  return {
    ...run,
    ...files,
    dir,
    call: (name: string, input: unknown) => toolbox.run({ name, input }),
    read: (path: string) => readFileSync(join(dir, path), "utf8"),
    refusals: () => run.events("action.refused").map(({ finding }) => finding.code),
  };
}

describe("the hook cases", () => {
  // The README is the factory's here, so the case on prose writes a file that a task can own.
  const mapped = (path: string, { id }: HookCase): string => (id === "G30" ? "src/NOTES.md" : path);
  const byShell = hooks.cases.filter(({ action, expected }) => action === "command" && expected === "allow");
  // Its own text allows either verdict; the tools normalise it.
  const cases = hooks.cases.filter((hook) => hook.id !== "G16" && !byShell.includes(hook));

  test("the read budget is theirs", () => expect(READS_BEFORE_WRITING).toBe(hooks.read_budget));

  test.each(cases)("$id $expected: $why", async (hook) => {
    const app = openApp(
      { role: hook.role, owns: hook.task_paths.map((path) => mapped(path, hook)) },
      hook.setup?.files,
    );
    for (const [link, target] of Object.entries(hook.setup?.symlinks ?? {})) {
      symlinkSync(join(app.dir, dirname(link), target), join(app.dir, link), "junction");
    }
    const callOf = ({ action, path = "", content, old, command }: Action): ToolCall => {
      const real = mapped(path, hook).replace("{ROOT}", app.dir).replace("{STATE}", app.journal.dir);
      return {
        read: { name: "read_file", input: { path: real } },
        write: { name: "write_file", input: { path: real, content } },
        edit: { name: "edit_file", input: { path: real, old, new: content } },
        command: { name: "shell", input: { command } },
      }[action];
    };
    for (const { name, input } of (hook.setup?.prior_calls ?? []).map(callOf)) await app.call(name, input);
    if (hook.setup?.no_active_task) app.close();
    const before = readFolder(dirname(app.dir));

    const { name, input } = callOf(hook);
    const { verdict, text } = await app.call(name, input);

    expect(verdict).toBe(hook.expected === "allow" ? "ok" : "refused");
    expect(app.refusals().length > 0).toBe(hook.expected === "refuse");
    expect(text).not.toContain("made-up-value");
    if (hook.expected === "refuse") expect(readFolder(dirname(app.dir))).toEqual(before);
    else if (hook.action === "write") expect(app.read(app.events("file.written")[0]?.path ?? "")).toBe(hook.content);
  });

  test("G16: Windows separators lead to the owned file, and to no stray one", async () => {
    const app = openApp({ role: "designer", owns: ["public/styles.css"] });
    await app.call("write_file", { path: "public\\styles.css", content: "body { margin: 0 }\n" });
    expect(app.read("public/styles.css")).toBe("body { margin: 0 }\n");
    expect(Object.keys(readFolder(app.dir)).filter((path) => path.includes("\\"))).toEqual([]);
  });

  test("G45 and G46: tools stand in for the two harmless commands", async () => {
    expect(byShell.map(({ id }) => id)).toEqual(["G45", "G46"]);
    expect(builderTools({} as Workbench).map(({ name }) => name)).toContain("check");
    const app = openApp({}, { "README.md": "# Notes\nNever use sudo.\n" });
    expect(await app.call("search_files", { text: "sudo" })).toEqual({
      verdict: "ok",
      text: "README.md:2: Never use sudo.",
    });
  });
});

test("a write and a deletion are logged, with the content", async () => {
  const app = openApp();
  await app.call("write_file", { path: "./src/auth.js", content: "export {};\n" });
  await app.call("delete_file", { path: "src/notes.js" });
  const logged = app.events("file.written").map(({ path, blob }) => [path, blob && app.journal.text(blob)]);
  expect(logged).toEqual([
    ["src/auth.js", "export {};\n"],
    ["src/notes.js", null],
  ]);
  expect(existsSync(join(app.dir, "src/notes.js"))).toBe(false);
});

test.each([
  { name: "keeps $& as text", before: "const a = 1;\n", old: "1", new: "'$&'", after: "const a = '$&';\n" },
  {
    name: "follows CRLF line ends",
    before: "a();\r\nb();\r\n",
    old: "a();\nb();",
    new: "c();\nd();",
    after: "c();\r\nd();\r\n",
  },
  { name: "leaves a file with two matches", before: "a();\na();\n", old: "a()", new: "b()", after: "a();\na();\n" },
  { name: "leaves a file with no match", before: "a();\n", old: "z()", new: "b()", after: "a();\n" },
])("an edit $name", async ({ before, after, old, new: replacement }) => {
  const app = openApp({}, { "src/notes.js": before });
  const { verdict } = await app.call("edit_file", { path: "src/notes.js", old, new: replacement });
  expect([verdict, app.read("src/notes.js")]).toEqual([before === after ? "error" : "ok", after]);
});

test("an edit of a secret file tells nothing of its content", async () => {
  const app = openApp();
  const right = await app.call("edit_file", { path: ".dev.vars", old: "made-up", new: "x" });
  expect(await app.call("edit_file", { path: ".dev.vars", old: "wrong", new: "x" })).toEqual(right);
});

test("a search passes over secrets and packages, is bounded, and costs a read", async () => {
  const app = openApp({}, { "src/notes.js": "// many\n".repeat(100) });
  expect((await app.call("search_files", { text: "made-up" })).text).toBe("No line contains that text.");
  expect((await app.call("search_files", { text: "export {}" })).text).toBe("No line contains that text.");
  for (let read = 2; read < READS_BEFORE_WRITING; read++) {
    expect((await app.call("search_files", { text: "MANY" })).text.split("\n")).toHaveLength(41);
  }
  await app.call("search_files", { text: "many" });
  expect(app.refusals()).toEqual(["read_budget_spent"]);
});

test.skipIf(process.platform === "win32")(
  "a link is judged by its target, even one that does not exist yet",
  async () => {
    const app = openApp();
    symlinkSync("../../outside.js", join(app.dir, "src/auth.js"));
    symlinkSync("../.env", join(app.dir, "src/settings.js"));
    symlinkSync("loop", join(app.dir, "src/loop"));
    await app.call("write_file", { path: "src/auth.js", content: "export {};\n" });
    await app.call("read_file", { path: "src/settings.js" });
    expect(app.refusals()).toEqual(["outside_app", "secret_file"]);
    expect((await app.call("read_file", { path: "src/loop" })).verdict).toBe("error");
    expect(existsSync(join(app.dir, "../outside.js"))).toBe(false);
  },
);

test("a retry without reading has only the writing tools", () => {
  expect(openApp({ reading: false }).tools.map(({ name }) => name)).toEqual(["write_file", "edit_file", "delete_file"]);
});

test("once closed, every tool is refused", async () => {
  const app = openApp();
  app.close();
  const input = { path: "src/notes.js", content: "", old: "export", new: "", text: "export" };
  for (const { name } of app.tools) await app.call(name, input);
  expect(app.refusals()).toEqual(Array(5).fill("no_grant"));
});

test("no path throws, or changes a file that the task does not own", async () => {
  const app = openApp({ owns: ["src/notes.js"] });
  const others = () => ({ ...readFolder(dirname(app.dir)), "app/src/notes.js": undefined });
  const before = others();
  const part = fc.constantFrom(
    "src",
    "SRC",
    "notes.js",
    "public",
    ".",
    "..",
    "app",
    "",
    " ",
    "\0",
    "C:",
    "x".repeat(300),
  );
  const paths = fc
    .tuple(fc.array(part, { maxLength: 5 }), fc.constantFrom("/", "\\"))
    .map(([parts, by]) => `./${parts.join(by)}`);
  await fc.assert(
    fc.asyncProperty(paths, fc.constantFrom("read_file", "write_file", "delete_file"), async (path, name) => {
      expect(["ok", "refused", "error"]).toContain((await app.call(name, { path, content: "export {};\n" })).verdict);
    }),
    { seed: 7, numRuns: 150 },
  );
  expect(others()).toEqual(before);
});

test("a first attempt is shown the factory's own files only once it has been checked", async () => {
  const dir = scratchFolder();
  writeFiles(dir, { "src/factory/http.js": "export const json = 1;", "src/other.js": "export const other = 1;" });
  const { journal } = startModelRun({ WORKERWRIGHT_MODEL: "relay" });
  let isChecked = false;
  const grant = { role: "engineer", task: "api", attempt: 1, owns: ["src/api.js"], frozen: [], handLines: {} };
  const { tools } = createFileTools({ journal, dir, ...grant, reading: true, byNotesAlone: () => !isChecked });
  const use = async (name: string, input: object) =>
    (await tools.find((tool) => tool.name === name).run(input, 1)).text;

  expect(await use("read_file", { path: "src/factory/http.js" })).toContain("Until your first check");
  expect(await use("read_file", { path: "src/other.js" })).toContain("export const other");
  isChecked = true;
  expect(await use("read_file", { path: "src/factory/http.js" })).toContain("export const json");
});
