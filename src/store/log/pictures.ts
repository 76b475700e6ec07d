import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import type { Picture, Shot } from "../../domain/picture.ts";
import { writeWhole, writingTo } from "../files/disk.ts";

/** A PNG's header gives its size at these places. */
const [WIDTH_AT, HEIGHT_AT] = [16, 20];

export function keepPicture(journal: Journal, { name, text, png }: Shot): Picture {
  const header = Buffer.from(png);
  const [width, height] = [header.readUInt32BE(WIDTH_AT), header.readUInt32BE(HEIGHT_AT)];
  return { name, blob: journal.put(png), width, height, text };
}

/** The picture as a file that a viewer can open. A blob has no extension, so it is copied when first asked for. */
export function pictureFile(record: RunRecord, { blob }: Pick<Picture, "blob">): string {
  const file = join(record.dir, "screenshots", `shown-${blob.slice(0, 16)}.png`);
  if (existsSync(file)) return file;
  writingTo(record.dir, () => mkdirSync(dirname(file), { recursive: true }));
  writeWhole(file, record.bytes(blob));
  return file;
}
