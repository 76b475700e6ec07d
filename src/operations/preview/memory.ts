import { join } from "node:path";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { parseJson } from "../../domain/json.ts";
import { readIfPresent, writeWhole, writingTo } from "../../store/files/disk.ts";
import { takeLock } from "../../store/processes/lock.ts";
import { actorSchema } from "../sandboxes/saved-state.ts";

const personSchema = actorSchema.extend({ name: z.string(), schemes: z.array(z.string()) });

/** Someone whom the seed signed in, with the schemes whose guards let them through. */
export type Person = z.output<typeof personSchema>;

const memorySchema = z.object({
  format: z.literal(1),
  secrets: z.record(z.string(), z.string()).default({}),
  people: z.array(personSchema).default([]),
  clockAheadMs: z.number().default(0),
  port: z.number().int().min(0).max(65535).default(0),
});

type Remembered = z.output<typeof memorySchema>;

/** What an app's previews keep in its `.wrangler` folder, which is never committed or deployed. */
export type Memory = {
  /** The folder of the app's storage. */
  storage: string;
  read(): Remembered;
  keep(changes: Partial<Remembered>): void;
  release(): void;
};

function readMemory(file: string): Remembered {
  const text = readIfPresent(file)?.toString();
  const parsed = memorySchema.safeParse(text === undefined ? { format: 1 } : parseJson(text));
  if (parsed.success) return parsed.data;
  throw new FactoryError("input", {
    code: "snapshot_damaged",
    message: `${file} is damaged, or from a newer version.`,
    hint: "Delete it. The app's data stays, and its made-up secrets are drawn anew.",
  });
}

/** Only one preview at a time may hold it: two runtimes would write over each other's files. */
export function openMemory(appDir: string): Memory {
  const storage = join(appDir, ".wrangler", "workerwright");
  const file = `${storage}-preview.json`;
  let remembered = readMemory(file);
  const lock = writingTo(storage, () => takeLock(`${storage}-preview.lock`));
  if ("heldBy" in lock) {
    throw new FactoryError("input", {
      code: "preview_running",
      message: `This app is already being previewed, at http://127.0.0.1:${remembered.port} (process ${lock.heldBy}).`,
      hint: "Use that preview, or stop it first.",
    });
  }
  return {
    storage,
    read: () => remembered,
    keep(changes) {
      remembered = { ...remembered, ...changes };
      writeWhole(file, JSON.stringify(remembered), 0o600);
    },
    release: lock.release,
  };
}
