import { hash } from "node:crypto";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import type { ShippedLibrary } from "../../domain/catalogue.ts";
import { type Address, addressSchema } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { objectBindingOf } from "../../domain/migrations.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { isCodeFile, listedPaths } from "../../rules/code/vendored.ts";
import { readAppSpec } from "../../store/app/spec.ts";
import { asSource, isAppPath, writeFiles } from "../../store/files/trees.ts";
import { openAppRepo } from "../../store/git/app-repo.ts";
import { readCommit } from "../../store/git/commits.ts";
import { AUTHORS, gitIn } from "../../store/git/git.ts";
import {
  gitDirOf,
  isPlainFolder,
  liesInRepository,
  pathsInStatus,
  STATUS,
  uncommittedOutside,
} from "../../store/git/location.ts";
import type { CommandListener } from "../../store/processes/commands.ts";
import { type AppConfig, CONFIG_FILE, PASSED_KEYS, parseJsonObject, readAppConfig } from "../config.ts";
import { LIBRARY_LIST, librariesIn } from "../supplies/library-list.ts";

/** A commit as a deploy sees it. It comes from git, never from the app's folder. */
export type Shipment = {
  commit: string;
  files: Record<string, Uint8Array>;
  /** Of the files that decide what is proven and what runs. */
  digest: string;
  spec: AppSpec;
  config: AppConfig;
  /** The user's own keys in wrangler.jsonc that say where the Worker is served. */
  site: { account?: string; workersDev?: boolean; routes: Address[] };
  /** The keys of wrangler.jsonc that a deploy does not pass on. */
  leftOut: string[];
};

const RELEASE_PATHS = ["src", "public", "migrations", "spec", CONFIG_FILE];
const MOST_NAMED = 8;

const routeSchema = z.union([addressSchema, addressSchema.shape.pattern.transform((pattern) => ({ pattern }))]);
const siteSchema = z.object({
  account_id: z.string().optional(),
  workers_dev: z.boolean().optional(),
  route: routeSchema.optional(),
  routes: z.array(routeSchema).default([]),
});

const KNOWN_KEYS = ["$schema", ...PASSED_KEYS, ...siteSchema.keyof().options];

function siteOf(wholeConfig: object): Shipment["site"] {
  const parsed = siteSchema.safeParse(wholeConfig);
  if (!parsed.success) {
    throw new FactoryError("input", {
      code: "config_invalid",
      message: `${CONFIG_FILE} cannot be used: ${z.prettifyError(parsed.error)}`,
      hint: `Correct ${CONFIG_FILE} and commit it.`,
    });
  }
  const { account_id, workers_dev, route, routes } = parsed.data;
  return { account: account_id, workersDev: workers_dev, routes: route ? [route, ...routes] : routes };
}

/** Undefined when the repository lacks the commit, as a shallow clone may. */
export async function readShipment(
  appDir: string,
  revision: string,
  onCommand?: CommandListener,
): Promise<Shipment | undefined> {
  if (!existsSync(gitDirOf(appDir))) return undefined;
  const git = gitIn(appDir, onCommand);
  const commit = (await git.text(["rev-list", "--ignore-missing", "--max-count=1", revision, "--"])).trim();
  if (!commit) return undefined;
  const entries = Object.entries(await readCommit(git, commit))
    .filter(([path]) => isAppPath(path))
    .map(([path, bytes]) => [path, asSource(path, bytes)] as const);
  const files = Object.fromEntries(entries);
  const digests = entries
    .filter(([path]) => RELEASE_PATHS.includes(path.split("/")[0] ?? ""))
    .map(([path, bytes]) => [path, hash("sha256", bytes)]);
  const copy = mkdtempSync(join(tmpdir(), "workerwright-shipment-"));
  try {
    writeFiles(copy, Object.fromEntries(entries.filter(([path]) => path === CONFIG_FILE || path.startsWith("spec/"))));
    const [spec, config] = [readAppSpec(copy), readAppConfig(copy)];
    const wholeConfig = parseJsonObject(CONFIG_FILE, Buffer.from(files[CONFIG_FILE] ?? "").toString());
    return {
      commit,
      files,
      digest: hash("sha256", JSON.stringify(digests)),
      spec,
      config,
      site: siteOf(wholeConfig),
      leftOut: Object.keys(wholeConfig).filter((key) => !KNOWN_KEYS.includes(key)),
    };
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** Ignored files count: one in public/ is served by a preview, and a deploy would leave it out. */
async function uncommittedPaths(appDir: string, onCommand?: CommandListener): Promise<string[]> {
  return pathsInStatus(await gitIn(appDir, onCommand).text([...STATUS, "--", ...RELEASE_PATHS])).filter(isAppPath);
}

function uncommittedChanges(appDir: string, edited: string[]): FactoryError {
  const more = edited.length > MOST_NAMED ? ` and ${edited.length - MOST_NAMED} more` : "";
  return new FactoryError("input", {
    code: "uncommitted_changes",
    message: `A deploy ships a commit, and these edits are in none: ${edited.slice(0, MOST_NAMED).join(", ")}${more}.`,
    hint: `In ${appDir}, commit them to ship them, or set them aside with git stash -u. Then deploy again.`,
  });
}

/** In a plain folder of a larger repository, what a person has committed there becomes the app's last commit. */
async function takeInOuterCommits(appDir: string, onCommand?: CommandListener): Promise<void> {
  if (existsSync(join(appDir, ".git")) || !(isPlainFolder(appDir) || (await liesInRepository(appDir, onCommand))))
    return;
  const repo = await openAppRepo(appDir, onCommand);
  const parent = await repo.head();
  const changed = parent ? await uncommittedPaths(appDir, onCommand) : undefined;
  const outside = await uncommittedOutside(appDir, RELEASE_PATHS, onCommand);
  if (changed?.length === 0 || !outside) return;
  const edited = outside.filter((path) => isAppPath(path) && (changed?.includes(path) ?? true));
  if (edited.length > 0) throw uncommittedChanges(appDir, edited);
  const message = "Take in the commits of the surrounding repository";
  await repo.moveHead(
    await repo.commit({ ref: "outer", parent, files: await repo.readWorkTree(), message, author: "user" }),
  );
}

/** The app's last commit. Edits that are not in it are neither shipped nor passed over: they stop the deploy. */
export async function currentShipment(appDir: string, onCommand?: CommandListener): Promise<Shipment> {
  await takeInOuterCommits(appDir, onCommand);
  const shipment = await readShipment(appDir, "HEAD", onCommand);
  if (!shipment) {
    throw new FactoryError("input", {
      code: "not_committed",
      message: `A deploy ships a commit, and ${appDir} has none of its own.`,
      hint: "In that folder, run git init, git add -A and git commit. Then deploy again.",
    });
  }
  const edited = await uncommittedPaths(appDir, onCommand);
  if (edited.length === 0) return shipment;
  throw uncommittedChanges(appDir, edited);
}

/** False when the factory made the last change, which it publishes only through its release gate. */
export async function endsInHandEdit(appDir: string, commit: string, onCommand?: CommandListener): Promise<boolean> {
  const author = await gitIn(appDir, onCommand).text(["log", "-1", "--format=%ae", commit, "--", ...RELEASE_PATHS]);
  return author.trim() !== AUTHORS.factory.email;
}

/** How many commits have changed what ships since this one. Undefined when the repository lacks it. */
export async function commitsSince(appDir: string, commit: string): Promise<number | undefined> {
  if (!existsSync(gitDirOf(appDir))) return undefined;
  const git = gitIn(appDir);
  if (!(await git.text(["rev-list", "--ignore-missing", "--max-count=1", commit, "--"]))) return undefined;
  return Number(await git.text(["rev-list", "--count", `${commit}...HEAD`, "--", ...RELEASE_PATHS]));
}

/** Whether the folder may differ from what was last proven. With no history of its own, nothing says that it does not. */
export async function hasHandEdits(appDir: string, { headIsProven }: { headIsProven: boolean }): Promise<boolean> {
  if (!existsSync(gitDirOf(appDir)) || (await uncommittedPaths(appDir)).length > 0) return true;
  return !headIsProven && endsInHandEdit(appDir, "HEAD");
}

/** What a person must read before they approve. The spec is left out: the approval shows it in its own way. */
export async function shippedDiff(
  appDir: string,
  from: string | null,
  to: string,
  onCommand?: CommandListener,
): Promise<string> {
  const git = gitIn(appDir, onCommand);
  const base = from ?? (await git.text(["hash-object", "-t", "tree", "--stdin"])).trim();
  const paths = RELEASE_PATHS.filter((path) => path !== "spec");
  return git.text(["diff-tree", "-r", "--patch", "--no-ext-diff", "--no-textconv", base, to, "--", ...paths]);
}

export function shippedLibraries({ files, spec }: Shipment): ShippedLibrary[] {
  const texts = Object.entries(files)
    .filter(([path]) => isCodeFile(path) || path === LIBRARY_LIST)
    .map(([path, bytes]) => [path, Buffer.from(bytes).toString()]);
  return librariesIn(Object.fromEntries(texts), listedPaths(spec.blueprint));
}

/** The patch with only a header for each library, whose minified code would bury the app's own changes. */
export const withoutLibraryCode = (diff: string, libraries: readonly ShippedLibrary[]): string =>
  diff
    .split(/^(?=diff --git )/m)
    .map((patch) =>
      libraries.some(({ path }) => patch.startsWith(`diff --git a/${path} b/${path}\n`))
        ? patch.replace(/^--- .*/ms, "A library, whose code is not shown.\n")
        : patch,
    )
    .join("");

/** By name, in order, the digest of each D1 migration. */
export function migrationDigests({ files }: Shipment): Record<string, string> {
  const migrations = Object.entries(files).filter(([path]) => /^migrations\/[^/]+\.sql$/.test(path));
  return Object.fromEntries(
    migrations.map(([path, bytes]) => [path.slice("migrations/".length), hash("sha256", bytes)]),
  );
}

/** No deploy applies these, so they are not among a plan's migrations: each object does, when it next wakes. */
export const objectMigrationWarnings = (live: Pick<Shipment, "files">, next: Pick<Shipment, "files">): string[] =>
  Object.keys(next.files)
    .filter((path) => objectBindingOf(path) && !(path in live.files))
    .map((path) => `Each Durable Object will apply ${path} when it next wakes. No rollback or bookmark undoes that.`);
