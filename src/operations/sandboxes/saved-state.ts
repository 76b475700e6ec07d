import { hash, randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { World } from "../../cloudflare/sandbox/types.ts";
import { FactoryError } from "../../domain/errors.ts";
import { parseJson } from "../../domain/json.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn, readIfPresent, writeWhole, writingTo } from "../../store/files/disk.ts";
import { seedRequestSchema } from "./schemas.ts";

const cookieSchema = z.object({
  name: z.string(),
  value: z.string(),
  path: z.string(),
  httpOnly: z.boolean(),
  secure: z.boolean(),
  sameSite: z.string().nullable(),
  // JSON writes a session cookie's Infinity as null.
  expiresAt: z
    .number()
    .nullable()
    .transform((time) => time ?? Number.POSITIVE_INFINITY),
});

export const actorSchema = z.object({ cookies: z.array(cookieSchema), headers: z.record(z.string(), z.string()) });

const noteSchema = z.object({
  format: z.literal(1),
  digest: z.string(),
  savedAt: z.string(),
  actors: z.record(z.string(), actorSchema),
  seedRequests: z.array(seedRequestSchema),
});

/** What a snapshot holds beside the app's storage. */
export type Note = z.output<typeof noteSchema>;
export type SavedState = Note & { storage: string };

/** One app's snapshots. They outlive a sandbox, and any sandbox of the app can go on from one. */
export type Shelf = {
  names(): string[];
  find(name: string): SavedState | undefined;
  save(name: string, world: World, note: Omit<Note, "format" | "digest" | "savedAt">): Promise<SavedState>;
};

export const digestOf = (stored: unknown): string => hash("sha256", JSON.stringify(stored)).slice(0, 16);

export function openShelf({ home }: Settings, app: string, appDir: string): Shelf {
  const shelf = join(home, "snapshots", `${app}-${digestOf(appDir).slice(0, 8)}`);
  return {
    names: () =>
      namesIn(shelf)
        .filter((name) => !name.startsWith("."))
        .sort(),
    find(name) {
      const text = readIfPresent(join(shelf, name, "note.json"))?.toString();
      if (text === undefined) return undefined;
      const note = noteSchema.safeParse(parseJson(text));
      if (note.success) return { ...note.data, storage: join(shelf, name, "storage") };
      throw new FactoryError("input", {
        code: "snapshot_damaged",
        message: `The snapshot ${name} is damaged, or from a newer version.`,
        hint: `Use another one. The person can delete ${join(shelf, name)}.`,
      });
    },
    async save(name, world, rest) {
      // Written aside, so that a failure leaves an earlier snapshot of that name whole.
      const draft = join(shelf, `.draft-${randomUUID()}`);
      const target = join(shelf, name);
      writingTo(shelf, () => mkdirSync(draft, { recursive: true }));
      try {
        await world.snapshot(join(draft, "storage"));
        const note: Note = {
          format: 1,
          digest: digestOf(await world.dump()),
          savedAt: new Date().toISOString(),
          ...rest,
        };
        writeWhole(join(draft, "note.json"), JSON.stringify(note));
        rmSync(target, { recursive: true, force: true });
        renameSync(draft, target);
        return { ...note, storage: join(target, "storage") };
      } finally {
        rmSync(draft, { recursive: true, force: true });
      }
    },
  };
}
