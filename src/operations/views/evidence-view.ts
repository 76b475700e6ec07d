import { basename, join } from "node:path";
import { z } from "zod";
import type { RunRecord } from "../../domain/journal.ts";
import type { Proof, Screenshot } from "../../domain/proof.ts";
import { readIfPresent } from "../../store/files/disk.ts";
import { specOf } from "../../workflows/app-state/spec-of.ts";
import { scenarioViewSchema, scenarioViews } from "./proof-view.ts";

const message = { headers: z.record(z.string(), z.string()), body: z.string() };

export const evidenceSchema = scenarioViewSchema.extend({
  steps: z.array(z.unknown()),
  exchanges: z.array(
    z.object({
      step: z.number(),
      route: z.string(),
      place: z.object({ nth: z.number(), of: z.number() }).optional().describe("Among the requests of its step"),
      byPage: z.boolean().optional().describe("A page sent it"),
      request: z.object({ method: z.string(), path: z.string(), ...message }),
      response: z.object({ status: z.number(), ...message }),
    }),
  ),
  screenshots: z.array(z.object({ name: z.string(), viewport: z.string(), image: z.string().describe("A data URL") })),
  event: z.number().nullable().describe("The seq of the release check that ran it"),
});
export type ScenarioEvidence = z.infer<typeof evidenceSchema>;

/** Looked for in the run's own folder, whatever the proof says: the folder may have moved since. */
export function pictureOf({ dir }: RunRecord, file: string): string | undefined {
  const bytes = readIfPresent(join(dir, "screenshots", basename(file)));
  return bytes && `data:image/png;base64,${bytes.toString("base64")}`;
}

function embedded(record: RunRecord, { name, viewport, file }: Screenshot): ScenarioEvidence["screenshots"] {
  const image = pictureOf(record, file);
  return image ? [{ name, viewport, image }] : [];
}

/** What the last release check saw of each scenario that covers one of the requirements, or of all. */
export function scenarioEvidence(record: RunRecord, requirements?: readonly string[]): ScenarioEvidence[] {
  const release = record.run.releases.at(-1);
  const proof = release && record.json<Proof>(release.proof);
  const scenarios = (specOf(record)?.scenarios ?? []).filter(
    ({ covers }) => !requirements || covers.some((id) => requirements.includes(id)),
  );
  return scenarioViews(scenarios, proof).map((view, index) => {
    const result = proof?.scenarios.find(({ id }) => id === view.id);
    return {
      ...view,
      steps: scenarios[index]?.steps ?? [],
      exchanges: [
        ...(result?.exchanges ?? []),
        ...(result?.pageExchanges ?? []).map((exchange) => ({ ...exchange, byPage: true })),
      ].sort((a, b) => a.step - b.step),
      screenshots: (result?.screenshots ?? []).flatMap((screenshot) => embedded(record, screenshot)),
      event: release && result ? release.seq : null,
    };
  });
}
