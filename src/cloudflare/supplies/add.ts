import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Side, type Vendored, vendorPaths } from "../../domain/catalogue.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { moduleNameFor, parsePackageRequest } from "../../rules/code/packages.ts";
import { readIfPresent } from "../../store/files/disk.ts";
import { writeFiles } from "../../store/files/trees.ts";
import { AUTHORS, gitIn } from "../../store/git/git.ts";
import { entryFor, isIntact, LIBRARY_LIST, libraryListText, readLibraryList } from "./library-list.ts";
import { fetchBundles } from "./npm-package.ts";

export type Added = { name: string; version: string; files: Vendored[]; warnings: string[] };

const MAKES_CODE = /\bnew Function\(|[^\w.$]eval\(/;

/** Only these paths go in, so whatever else the user has edited or staged stays as it is. */
async function commitOnly(dir: string, paths: string[], message: string): Promise<void> {
  if (!existsSync(join(dir, ".git"))) return;
  const git = gitIn(dir);
  await git.text(["add", "--force", "--", ...paths]);
  if ((await git.text(["status", "--porcelain", "--", ...paths])) === "") return;
  // Under the user's name, since no release gate has seen it: the next deploy then proves the app again.
  const author = `--author=${AUTHORS.user.name} <${AUTHORS.user.email}>`;
  await git.text(["commit", "--quiet", "--only", author, "--message", message, "--", ...paths]);
}

/** Vendors an npm package in the app at `dir`. Nothing is written until it has passed every check. */
export async function addPackage(
  dir: string,
  { wanted, side }: { wanted: string; side: Side },
  context: { env: Settings["env"]; signal: AbortSignal },
): Promise<Added> {
  const request = parsePackageRequest(wanted);
  const { name } = request;
  const read = (path: string): string | undefined => readIfPresent(join(dir, path))?.toString();
  const known = readLibraryList(read(LIBRARY_LIST));
  const paths = vendorPaths(moduleNameFor(name), side);
  const taken = paths.find((path) => {
    const entry = known.find((each) => each.path === path && each.packages.some((inside) => inside.name === name));
    return read(path) !== undefined && !isIntact(entry, read(path));
  });
  if (taken) {
    throw new FactoryError("input", {
      code: "vendor_path_taken",
      message: `${taken} is there already, and holds something other than an unedited ${name}.`,
      hint: "Move or delete that file, then add the package again.",
    });
  }

  const made = await fetchBundles(request, side === "both" ? ["worker", "pages"] : [side], context);
  const placed = made.flatMap(({ target, bundle }) =>
    vendorPaths(moduleNameFor(name), target).map((path) => ({ path, target, bundle })),
  );
  const files = placed.map(({ path, bundle }) => entryFor(path, "npm", bundle));
  writeFiles(dir, {
    ...Object.fromEntries(placed.map(({ path, bundle }) => [path, bundle.text])),
    [LIBRARY_LIST]: libraryListText([...known.filter(({ path }) => !paths.includes(path)), ...files]),
  });
  const packages = files.flatMap((file) => file.packages);
  const version = packages.find((inside) => inside.name === name)?.version ?? request.version;
  await commitOnly(dir, [...paths, LIBRARY_LIST], `Add ${name} ${version}`);

  const unlicensed = new Set(packages.filter(({ license }) => license === "unstated").map((inside) => inside.name));
  const warnings = [...unlicensed].map((inside) => `${inside} states no licence. Check that you may use it.`);
  if (placed.some(({ target, bundle }) => target === "worker" && MAKES_CODE.test(bundle.text))) {
    warnings.push(`Parts of ${name} make code from text, which Workers forbid. Those parts throw when called.`);
  }
  return { name, version, files, warnings };
}
