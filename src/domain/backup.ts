import { z } from "zod";
import { DEPLOY_ENVS } from "./deploy.ts";

export const STORE_KINDS = ["d1", "kv", "r2"] as const;
export type StoreKind = (typeof STORE_KINDS)[number];

const UNITS: Record<StoreKind, string> = { d1: "row", kv: "key", r2: "object" };

export const amountIn = (kind: StoreKind, count: number): string =>
  `${count.toLocaleString("en")} ${UNITS[kind]}${count === 1 ? "" : "s"}`;

export const manifestSchema = z.object({
  format: z.literal(1),
  app: z.string(),
  env: z.enum(DEPLOY_ENVS),
  takenAt: z.string(),
  commit: z.string().nullable().describe("What was live"),
  stores: z.array(
    z.object({
      kind: z.enum(STORE_KINDS),
      name: z.string().describe("On the account"),
      binding: z.string().nullable().describe("Null when the live code no longer used it"),
      file: z.string().regex(/^[\w-]+\.sqlite$/),
      sha256: z.string(),
      count: z.number().describe("Of rows, keys or objects"),
      tables: z.record(z.string(), z.number()).optional().describe("Rows by table"),
      notes: z.array(z.string()),
    }),
  ),
  notHeld: z.array(z.string()).describe("What the app has and no backup can hold"),
});
export type Manifest = z.infer<typeof manifestSchema>;
