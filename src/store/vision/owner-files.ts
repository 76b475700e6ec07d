import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Code } from "../../domain/codes/code.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Vision } from "../../domain/vision.ts";
import { isAppPath } from "../files/trees.ts";
import { localPictures } from "./pictures.ts";

const MB = 1024 * 1024;
export const MAX_OWNER_FILE_BYTES = 5 * MB;
export const MAX_OWNER_FILES_BYTES = 20 * MB;

/** Whatever is given is served to anyone, so only kinds that are meant for that are taken. */
const KINDS =
  "png jpg jpeg gif webp avif bmp svg ico woff woff2 ttf otf pdf txt csv json md mp3 ogg wav mp4 webm".split(" ");

const refusal = (code: Code, message: string, hint: string): FactoryError =>
  new FactoryError("input", { code, message, hint });

/** A name that needs no escaping in an address, a page or a stylesheet. */
function placeOf(source: string): string {
  const name = basename(source).normalize("NFC");
  const [, stem = "", kind = ""] = /^(.+)\.(\w+)$/s.exec(name) ?? [];
  if (!KINDS.includes(kind.toLowerCase()) || name.startsWith(".") || !isAppPath(name)) {
    throw refusal(
      "owner_file_kind",
      `${source} is not a kind of file that an app takes.`,
      `Give one of: ${KINDS.join(", ")}. A library goes in with \`workerwright add\`, and a document to follow with --spec.`,
    );
  }
  const plain = stem.replace(/[^\p{L}\p{M}\p{N}_.-]+/gu, "-").replace(/^[-_]+|-+$/g, "");
  return `public/${plain || "file"}.${kind.toLowerCase()}`;
}

function readLimited(source: string): Uint8Array {
  try {
    const stat = statSync(source);
    if (!stat.isFile() || stat.size === 0) throw new Error(stat.isFile() ? "it is empty" : "it is not a file");
    if (stat.size <= MAX_OWNER_FILE_BYTES) return readFileSync(source);
  } catch (error) {
    const hint = "Check the path. It is read from the current folder.";
    throw refusal("owner_file_unreadable", `${source} cannot be read: ${messageOf(error)}.`, hint);
  }
  const message = `${source} is over the limit of ${MAX_OWNER_FILE_BYTES / MB} MB for a file.`;
  throw refusal("owner_file_too_large", message, "Make it smaller, or leave it out.");
}

/** The files given with `--file`, and the local pictures that the vision links to, by their paths in the app. */
export function readOwnerFiles(
  cwd: string,
  given: readonly string[],
  vision: Pick<Vision, "path" | "text">,
): Record<string, Uint8Array> {
  const linked = localPictures(cwd, vision)
    .map(({ path }) => path)
    // A vision may show a picture that no browser can, such as a .tiff. That is no reason to refuse the build.
    .filter((path) => KINDS.some((kind) => path.toLowerCase().endsWith(`.${kind}`)));
  const placed = new Map<string, { source: string; path: string; bytes: Uint8Array }>();
  for (const source of new Set([...given.map((path) => resolve(cwd, path)), ...linked])) {
    const [bytes, path] = [readLimited(source), placeOf(source)];
    const other = placed.get(path.toLowerCase());
    if (other && Buffer.compare(other.bytes, bytes) !== 0) {
      throw refusal("owner_file_clash", `${other.source} and ${source} would both be ${path}.`, "Rename one of them.");
    }
    placed.set(path.toLowerCase(), other ?? { source, path, bytes });
  }
  const files = [...placed.values()];
  if (files.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_OWNER_FILES_BYTES) {
    const message = `The ${files.length} files are over the limit of ${MAX_OWNER_FILES_BYTES / MB} MB for one build.`;
    throw refusal("owner_file_too_large", message, "Make them smaller, or leave some out.");
  }
  return Object.fromEntries(files.map(({ path, bytes }) => [path, bytes]));
}
