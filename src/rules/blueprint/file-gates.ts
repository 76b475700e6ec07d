import { type Blueprint, splitExportRef } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { BuilderRole, Plan } from "../../domain/plan.ts";
import { isFactoryFile } from "../code/factory-files.ts";
import { ancestorsOf } from "../plan/task-graph.ts";
import { repeated, when } from "./findings.ts";
import { pageFilePath, refsOf } from "./refs.ts";

/** A builder writes only text. */
const PATHS: Record<BuilderRole, RegExp> = {
  engineer: /^src\/([\w-]+\/)*\w[\w.-]*\.js$/,
  designer: /^public\/(\.well-known\/)?([\w-]+\/)*\w[\w.-]*\.(html|css|m?js|svg|json|webmanifest|txt|xml|csv|md)$/,
};

const roleFor = (path: string): BuilderRole => (path.startsWith("public/") ? "designer" : "engineer");

/** Who owns each file and table, and whether each task can be built on its dependencies alone. */
export function checkFiles(blueprint: Blueprint, plan: Plan, previous?: Blueprint): Finding[] {
  const { files, tables } = blueprint;
  return [
    ...repeated(files.map(({ path }) => path.toLowerCase())).flatMap((path) =>
      when(
        true,
        "duplicate_owner",
        `${path} is listed more than once.`,
        "Give each file to one task. Split it if two tasks need to write.",
      ),
    ),
    ...files.flatMap(({ path, task }) => {
      const earlier = previous?.files.find((file) => file.path === path)?.task;
      const badPath = checkPath(path);
      const findings = badPath.length > 0 ? badPath : checkOwner(path, task, roleFor(path), plan, earlier);
      return findings.map((finding) => ({ ...finding, file: path }));
    }),
    ...tables.flatMap(({ name, task }) =>
      checkOwner(
        `The table ${name}`,
        task,
        "engineer",
        plan,
        previous?.tables.find((table) => table.name === name)?.task,
      ),
    ),
    ...idleTasks(blueprint, plan, previous),
    ...checkRefs(blueprint),
    ...checkOrder(blueprint, plan, previous),
  ];
}

function checkPath(path: string): Finding[] {
  if (isFactoryFile(path)) {
    return when(
      true,
      "factory_file",
      `${path} is generated.`,
      "Take it out of files, and put your own code or styles in another file.",
    );
  }
  if (path.startsWith("migrations/")) {
    return when(
      true,
      "bad_file_path",
      `${path} is a migration.`,
      "Take it out of files. Each task that owns a table gets a migration, named by code.",
    );
  }
  return when(
    !PATHS[roleFor(path)].test(path),
    "bad_file_path",
    `${JSON.stringify(path)} is not a file that a builder can write.`,
    "Use src/name.js, or a text file like public/name.html (.css, .js, .svg, .json, .txt). Names take letters, digits, - and _.",
  );
}

/** What a change leaves alone keeps `earlier`, the id of the task that once wrote it. */
function checkOwner(
  subject: string,
  id: string,
  role: BuilderRole,
  plan: Plan,
  earlier: string | undefined,
): Finding[] {
  const task = plan.tasks.find((known) => known.id === id);
  const fitting = plan.tasks.filter((known) => known.role === role).map((known) => known.id);
  const choice =
    fitting.length > 0
      ? `Give it to one of: ${fitting.join(", ")}.`
      : `The plan has no ${role} task: do without it, or bounce the plan.`;
  if (task)
    return when(
      task.role !== role,
      "wrong_role",
      `${subject} is ${role}'s work, but ${id} is a task for the ${task.role}.`,
      choice,
    );
  return when(
    id !== earlier,
    "unknown_task",
    `${subject} belongs to ${id}, which is not in the plan.`,
    earlier ? `${choice} If it does not change, leave it with ${earlier}.` : choice,
  );
}

function idleTasks({ files, tables }: Blueprint, plan: Plan, previous?: Blueprint): Finding[] {
  const busy = new Set([...files, ...tables].map(({ task }) => task));
  const removed = (previous?.files ?? []).filter((old) => !files.some(({ path }) => path === old.path));
  return plan.tasks.flatMap(({ id, role }) =>
    when(
      !busy.has(id) && !removed.some(({ path }) => roleFor(path) === role),
      "task_without_files",
      `Task ${id} has no file and no table.`,
      "Give it the files that its goal needs, or bounce the plan if the task is not needed.",
    ),
  );
}

function checkRefs(blueprint: Blueprint): Finding[] {
  const refs = refsOf(blueprint);
  const pages = blueprint.pages.flatMap(({ id, file, scripts = [] }) =>
    [...(file ? [file] : []), ...scripts].map((path) => ({ file: pageFilePath(path), usedBy: `page ${id}` })),
  );
  const unlisted = [...refs, ...pages].filter(({ file }) => !blueprint.files.some(({ path }) => path === file));
  return [
    ...[...Map.groupBy(unlisted, ({ file }) => file)].flatMap(([file, users]) =>
      when(
        true,
        "file_unlisted",
        `${file} is not in files, but is named by ${users.map(({ usedBy }) => usedBy).join(", ")}.`,
        isFactoryFile(file)
          ? "That file is generated. Name a file of your own."
          : "List it, with the task that writes it.",
      ),
    ),
    ...[...Map.groupBy(refs, ({ file, name }) => `${file}#${name}`)].flatMap(([ref, users]) =>
      when(
        new Set(users.map(({ kind }) => kind.replace(/^(Cron|Queue)Handler$/, "Job"))).size > 1,
        "export_reused",
        `${ref} is named by ${users.map(({ usedBy }) => usedBy).join(" and ")}, which call it in different ways.`,
        "Give each its own export.",
      ),
    ),
  ];
}

/** A task is built and tested on its ancestors' work alone. What the earlier version had is there for every task. */
function checkOrder(blueprint: Blueprint, plan: Plan, previous?: Blueprint): Finding[] {
  const existing = new Set(previous ? refsOf(previous).map(({ file, name }) => `${file}#${name}`) : []);
  const taskOf = (file: string): string | undefined => {
    const owner = blueprint.files.find(({ path }) => path === file)?.task;
    return plan.tasks.find(({ id }) => id === owner)?.id;
  };
  const needs = (subject: string, file: string, what: string, ref: string | undefined): Finding[] => {
    if (!ref || existing.has(ref)) return [];
    const needed = splitExportRef(ref).file;
    const [user, maker] = [taskOf(file), taskOf(needed)];
    if (!user || !maker) return [];
    return when(
      user !== maker && !ancestorsOf(plan, user).includes(maker),
      "task_order",
      `${subject} (task ${user}) needs ${what} (task ${maker}), but ${user} does not depend on ${maker}.`,
      `Move ${needed} to a task that ${user} is built on, move ${file} to a later task, or bounce the plan to add the dependency.`,
    );
  };
  return [
    ...blueprint.routes.flatMap(({ id, handler, scheme }) => {
      const guard = blueprint.schemes.find(({ name }) => name === scheme)?.guard;
      return needs(`Route ${id}`, splitExportRef(handler).file, `the guard of ${scheme}`, guard);
    }),
    ...blueprint.bindings.flatMap(({ name, class: base, parts = [] }) =>
      parts.flatMap((part) => needs(`The part ${part}`, splitExportRef(part).file, `the class of ${name}`, base)),
    ),
    ...blueprint.pages.flatMap(({ id, file, route: server, calls }) =>
      blueprint.routes
        .filter((route) => route.id === server || calls.includes(route.id))
        .flatMap((route) => (file ? needs(`Page ${id}`, pageFilePath(file), `route ${route.id}`, route.handler) : [])),
    ),
  ];
}
