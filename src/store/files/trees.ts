import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join, posix } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { isPartial, namesIn, writeWhole, writingTo } from "./disk.ts";

export type FileContents = Record<string, string | Uint8Array>;

const TOOL_NAMES = /^(\.git|node_modules|\.wrangler|\.workerwright|\.DS_Store|Thumbs\.db)$/i;
const SECRET_NAMES = /^(\.dev\.vars|\.env)(\.(?!example$).*)?$|^\.(envrc|npmrc)$|\.(pem|key)$/i;

const isLeftOut = (name: string): boolean => TOOL_NAMES.test(name) || SECRET_NAMES.test(name) || isPartial(name);

/** False for secrets and for what tools keep in an app's folder. */
export const isAppPath = (path: string): boolean => !path.split("/").some(isLeftOut);

const statOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });

const SOURCE_FILE = /\.(m?js|ts|jsonc?|html|css|sql|md|example|gitignore|gitattributes)$/;

/** Undoes what a checkout on Windows does to a text file. Gives the same bytes if any line ends otherwise. */
export function withLf(bytes: Uint8Array): Uint8Array {
  if (!bytes.includes(13) || bytes.includes(0)) return bytes;
  const text = Buffer.from(bytes).toString("latin1");
  return /(?<!\r)\n|\r(?!\n)/.test(text) ? bytes : Buffer.from(text.replaceAll("\r\n", "\n"), "latin1");
}

/** Source is proven and shipped with LF line ends, however it was checked out. */
export const asSource = (path: string, bytes: Uint8Array): Uint8Array =>
  SOURCE_FILE.test(path) ? withLf(bytes) : bytes;

/** An app's regular files, by sorted relative path. Links are not followed. A missing folder is empty. */
export function readFolder(dir: string): Record<string, Uint8Array> {
  const filesUnder = (folder: string): string[] =>
    namesIn(join(dir, folder)).flatMap((name) => {
      const path = posix.join(folder, name);
      const stat = isLeftOut(name) ? undefined : statOf(join(dir, path));
      if (stat?.isDirectory()) return filesUnder(path);
      return stat?.isFile() ? [path] : [];
    });
  const paths = filesUnder("").sort();
  return Object.fromEntries(paths.map((path) => [path, asSource(path, readFileSync(join(dir, path)))]));
}

const unsafePath = (path: string, why: string): FactoryError =>
  new FactoryError("input", {
    code: "unsafe_path",
    message: `The path ${JSON.stringify(path)} ${why}.`,
    hint: "An app's files must be regular files inside its folder, named with forward slashes.",
  });

/** Refuses a path that would leave its folder, or enter `.git`, on any system. */
export function checkRelativePath(path: string): void {
  const leaves = path.split("/").some((part) => /^(|\.|\.\.|\.git[. ]*)$/i.test(part));
  if (leaves || /[\\\p{Cc}]|^[a-z]:/iu.test(path)) throw unsafePath(path, "does not stay inside the app");
}

/** The file's full path, once no folder on the way to it is a link. */
function locate(dir: string, path: string): string {
  checkRelativePath(path);
  let folder = dir;
  for (const part of path.split("/").slice(0, -1)) {
    folder = join(folder, part);
    const stat = statOf(folder);
    if (stat?.isSymbolicLink()) throw unsafePath(path, "leads through a link");
    if (!stat?.isDirectory()) break;
  }
  return join(dir, path);
}

/** Writes each file whole. One that already has its content is left alone, and one that is replaced keeps its mode. */
export function writeFiles(dir: string, files: FileContents): void {
  const writes = Object.entries(files).map(([path, content]) => ({ target: locate(dir, path), content }));
  writingTo(dir, () => {
    mkdirSync(dir, { recursive: true });
    for (const { target, content } of writes) {
      mkdirSync(dirname(target), { recursive: true });
      const stat = statOf(target);
      if (!stat?.isFile()) writeWhole(target, content);
      else if (!readFileSync(target).equals(Buffer.from(content))) writeWhole(target, content, stat.mode);
    }
  });
}

/** Deletes the files, and the folders that this leaves empty. */
export function deleteFiles(dir: string, paths: string[]): void {
  for (const path of paths) {
    const target = locate(dir, path);
    if (!namesIn(dirname(target)).includes(posix.basename(path)) || statOf(target)?.isDirectory()) continue;
    rmSync(target);
    for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder)) {
      if (namesIn(join(dir, folder)).length > 0) break;
      rmdirSync(join(dir, folder));
    }
  }
}

/** Makes a scratch folder hold exactly these files. Never point it at a person's folder. */
export function syncFolder(dir: string, files: FileContents): void {
  const wanted = Object.keys(files);
  wanted.forEach(checkRelativePath);
  const prune = (folder: string): void => {
    for (const entry of readdirSync(join(dir, folder), { withFileTypes: true })) {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory() && wanted.some((file) => file.startsWith(`${path}/`))) prune(path);
      else if (!entry.isFile() || !Object.hasOwn(files, path)) rmSync(join(dir, path), { recursive: true });
    }
  };
  if (statOf(dir)) prune("");
  writeFiles(dir, files);
}
