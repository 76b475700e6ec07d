import { z } from "zod";
import { ALL_FEATURES, FEATURES, hasFeature } from "../../domain/features.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import { ROLES } from "../../domain/turn.ts";
import { type Traffic, trafficByRole } from "../../models/traffic.ts";
import { namedDefects } from "../../rules/work/defects.ts";

const trafficSchema = z.object({
  turns: z.number(),
  read: z.number(),
  written: z.number(),
  cacheable: z.number().describe("The part of read that a provider's prompt cache would hold"),
  cacheShare: z.number().describe("cacheable over read, from 0 to 1"),
});

/** The part of a report that is about the models' own work. */
export const modelWorkSchema = z.object({
  characters: trafficSchema.extend({ byRole: z.array(trafficSchema.extend({ role: z.enum(ROLES) })) }),
  defects: z
    .array(
      z.object({
        task: z.string(),
        by: z.enum(["judge", "reviewer"]),
        text: z.string(),
        serious: z.boolean(),
        status: z.enum(["mended", "known"]),
      }),
    )
    .describe("Faults named in work that passed. A known one is still in the app"),
  predates: z
    .array(z.object({ feature: z.string(), text: z.string() }))
    .describe("What the run went without, since its recording, or the release that began it, is older"),
});

const withShare = <Counted extends Traffic>(traffic: Counted) => ({
  ...traffic,
  cacheShare: traffic.read > 0 ? traffic.cacheable / traffic.read : 0,
});

export function modelWork(record: RunRecord): z.infer<typeof modelWorkSchema> {
  const roles = trafficByRole(record);
  const sum = (count: keyof Traffic): number => roles.reduce((total, role) => total + role[count], 0);
  const total = { turns: sum("turns"), read: sum("read"), written: sum("written"), cacheable: sum("cacheable") };
  const applies = ALL_FEATURES.filter((feature) => feature !== "sorted_changes" || modeOf(record) === "change");
  const missing = applies.filter((feature) => total.turns > 0 && !hasFeature(record.run, feature));
  return {
    characters: { ...withShare(total), byRole: roles.map(withShare) },
    defects: namedDefects(record),
    predates: missing.map((feature) => ({ feature, text: FEATURES[feature] })),
  };
}
