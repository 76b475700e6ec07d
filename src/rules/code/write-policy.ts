import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Role } from "../../domain/turn.ts";
import { type Change, judgeContent } from "./content-policy.ts";
import { isFactoryFile } from "./factory-files.ts";
import { isVendorPath } from "./vendored.ts";

export const READS_BEFORE_WRITING = 6;

/** What one attempt may do. It lives in memory, where no tool can name it. */
export type Grant = {
  role: Role;
  task: string;
  owns: string[];
  readsLeft: number;
  /** Migrations that were accepted earlier, and may have run on real data. */
  frozen: string[];
  /** By file, the lines that a person wrote. */
  handLines: Record<string, string[]>;
};

const ASK_ARCHITECT = "call report_blocker with kind need_blueprint_change";

const refuse = (code: Code, file: string, message: string, hint: string): Finding => ({ code, message, hint, file });

const noGrant = (path: string): Finding =>
  refuse("no_grant", path, "No task is open, so nothing may be read or written.", "Make no more calls.");

/** Why no agent may touch this path, whatever its grant. Case is ignored, as some file systems ignore it. */
export function offLimits(path: string): Finding | undefined {
  const parts = path.toLowerCase().split("/");
  if (parts.some((part) => ["", ".", ".."].includes(part) || /[\\:]/.test(part))) {
    const hint = "Name a file by its path inside the app, like src/name.js.";
    return refuse("outside_app", path, `${path} is not a file of the app.`, hint);
  }
  if (parts.some((part) => ["node_modules", ".git", ".wrangler"].includes(part))) {
    const hint = "Work from the app's own files and the platform notes.";
    return refuse("tool_folder", path, `${path} belongs to a tool, not to the app.`, hint);
  }
  if (
    parts.some((part) => /^\.(env|dev\.vars)(\.|$)|^\.npmrc$|\.(pem|key)$/.test(part) && !part.endsWith(".example"))
  ) {
    const hint = `Code reads a secret from env; the blueprint names them. For a new one, ${ASK_ARCHITECT}.`;
    return refuse("secret_file", path, `${path} may hold secrets.`, hint);
  }
  return undefined;
}

/** Judges a read of a real, app-relative path. */
export function judgeRead(grant: Grant | undefined, path: string): Finding[] {
  if (!grant) return [noGrant(path)];
  const barred = offLimits(path);
  return barred ? [barred] : judgeSearch(grant);
}

/** A search counts as one read. It must pass over every file that is off limits. */
export function judgeSearch(grant: Grant | undefined): Finding[] {
  if (!grant) return [noGrant(".")];
  if (grant.readsLeft > 0) return [];
  return [
    {
      code: "read_budget_spent",
      message: `You have read ${READS_BEFORE_WRITING} times and written nothing.`,
      hint: "Write one of your files, which reopens reading, or call report_blocker with kind cannot_finish.",
    },
  ];
}

/** Judges the file as it would stand after a write, an edit or a deletion. */
export function judgeWrite(grant: Grant | undefined, change: Change): Finding[] {
  const findings = judgeOwnership(grant, change.path);
  return grant && findings.length === 0 ? judgeContent(change, grant.handLines[change.path] ?? []) : findings;
}

/** Whether this path may be written at all. One reason is enough, and the first is the most useful. */
export function judgeOwnership(grant: Grant | undefined, path: string): Finding[] {
  const finding = grant ? (offLimits(path) ?? reserved(grant, path) ?? notOwned(grant, path)) : noGrant(path);
  return finding ? [finding] : [];
}

function reserved(grant: Grant, path: string): Finding | undefined {
  if (path.toLowerCase().startsWith("spec/")) {
    const hint =
      "Make the code meet it. If it contradicts the vision, call report_blocker with kind scenario_wrong " +
      "(probe_wrong for a probe, need_blueprint_change for the blueprint).";
    return refuse("spec_frozen", path, `${path} is part of the frozen specification.`, hint);
  }
  if (isFactoryFile(path)) {
    const hint = `It is generated from the blueprint, and takes no packages. For a route, binding or secret, ${ASK_ARCHITECT}.`;
    return refuse("factory_file", path, `${path} belongs to the factory.`, hint);
  }
  if (isVendorPath(path) && !grant.owns.includes(path)) {
    const hint = `Change the code that calls it. For another library, ${ASK_ARCHITECT}.`;
    return refuse("vendored_file", path, `${path} is a library's place, and no builder writes there.`, hint);
  }
  if (grant.frozen.includes(path)) {
    const hint = `Put the change in this task's own migration. If it has none, ${ASK_ARCHITECT}.`;
    return refuse("migration_frozen", path, `${path} was accepted earlier, and migrations only go forward.`, hint);
  }
  return undefined;
}

const ROLE_FOLDERS: Partial<Record<Role, string[]>> = { engineer: ["src/", "migrations/"], designer: ["public/"] };

function notOwned({ role, task, owns }: Grant, path: string): Finding | undefined {
  const folders = ROLE_FOLDERS[role];
  if (!folders)
    return refuse("wrong_role", path, `The ${role} writes no files.`, "Hand in your work through its tool.");
  const hint =
    `Your files: ${owns.join(", ") || "none"}. If you need another file, column or route, ${ASK_ARCHITECT}; ` +
    "if another task's file has a bug, use kind bug_elsewhere.";
  if (!folders.some((folder) => path.startsWith(folder))) {
    return refuse("wrong_role", path, `The ${role} writes only in ${folders.join(" and ")}, not ${path}.`, hint);
  }
  return owns.includes(path) ? undefined : refuse("not_owned", path, `Task ${task} does not own ${path}.`, hint);
}
