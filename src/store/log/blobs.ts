import { hash } from "node:crypto";
import { constants, copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { BlobRef } from "../../domain/blob-ref.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { EventBody } from "../../domain/events.ts";
import { namesIn, readIfPresent, writeWhole, writingTo } from "../files/disk.ts";

const isBlobRef = (name: string): boolean => /^[0-9a-f]{64}$/.test(name);
const blobsDir = (runDir: string): string => join(runDir, "blobs");

export const listBlobs = (runDir: string): BlobRef[] => namesIn(blobsDir(runDir)).filter(isBlobRef);

export function inspectBlob(runDir: string, blob: BlobRef): Buffer | "missing" | "damaged" {
  const content = isBlobRef(blob) ? readIfPresent(join(blobsDir(runDir), blob)) : undefined;
  if (!content) return "missing";
  return hash("sha256", content) === blob ? content : "damaged";
}

export function readBlob(runDir: string, blob: BlobRef): Buffer {
  const content = inspectBlob(runDir, blob);
  if (typeof content !== "string") return content;
  throw new FactoryError("failed", {
    code: `blob_${content}`,
    message: `The blob ${blob} in ${blobsDir(runDir)} is ${content}.`,
    hint: "Restore the run's folder from a backup, or start a new build.",
  });
}

export function writeBlob(runDir: string, content: string | Uint8Array): BlobRef {
  const blob = hash("sha256", content);
  if (typeof inspectBlob(runDir, blob) === "string") {
    writingTo(runDir, () => mkdirSync(blobsDir(runDir), { recursive: true }));
    writeWhole(join(blobsDir(runDir), blob), content);
  }
  return blob;
}

/** Copies every blob, since one blob may name another. */
export function copyBlobs(fromRun: string, toRun: string): void {
  writingTo(toRun, () => {
    mkdirSync(blobsDir(toRun), { recursive: true });
    for (const blob of listBlobs(fromRun)) {
      copyFileSync(join(blobsDir(fromRun), blob), join(blobsDir(toRun), blob), constants.COPYFILE_FICLONE);
    }
  });
}

/** The blobs that an event names. */
export function blobsOf(event: EventBody): BlobRef[] {
  return blobFields(event).filter((blob) => typeof blob === "string");
}

function blobFields(event: EventBody): (BlobRef | null | undefined)[] {
  switch (event.type) {
    case "vision.read":
      return [event.vision, event.previous, ...Object.values(event.files ?? {})];
    case "folder.read":
      return [event.tree, event.base, ...Object.values(event.merged)].flatMap((tree) => Object.values(tree));
    case "turn.asked":
      return [event.turn];
    case "turn.answered":
      return [event.answer];
    case "tool.called":
      return [event.result];
    case "file.written":
      return [event.blob];
    case "attempt.ended":
      return [event.draft];
    case "scenarios.frozen":
      return [event.scenarios, event.sources];
    case "ruling.made":
      return [event.amendment?.patch];
    case "task.accepted":
      return [event.diff, ...Object.values(event.changes)];
    case "walk.ran":
      return event.findings.map(({ picture }) => picture.blob);
    case "release.checked":
      return [event.proof];
    case "app.published":
      return [event.spec, ...Object.values(event.tree)];
    default:
      return [];
  }
}
