import { z } from "zod";
import type { RunRecord } from "../../domain/journal.ts";
import type { Run } from "../../domain/run.ts";
import { WALK_STATUSES } from "../../domain/visit.ts";
import { describeVisit, firstOutcome } from "../../rules/pages/visits.ts";
import { pictureFile } from "../../store/log/pictures.ts";

const findingSchema = z.object({
  problem: z.string(),
  sentence: z.string().optional().describe("The sentence of the vision whose job it spoils"),
  status: z.enum(WALK_STATUSES),
  steps: z.array(z.string()),
  picture: z.string().describe("The file of the picture that shows it"),
  scenario: z.string().optional().describe("The scenario that it became"),
});

export const pagesViewSchema = z.object({
  looked: z
    .enum(["seen", "described", "nobody"])
    .nullable()
    .describe("Whether a model saw pictures of the pages, or only their text. Null when the run built no page"),
  summary: z.string(),
  walk: z.object({ finished: z.boolean(), summary: z.string(), findings: z.array(findingSchema) }).nullable(),
});
type PagesView = z.infer<typeof pagesViewSchema>;

function whoLooked(run: Run): Pick<PagesView, "looked" | "summary"> {
  if (!run.blueprint?.pages.length || ![...run.work.values()].some(({ accepted }) => accepted)) {
    return { looked: null, summary: "" };
  }
  // The architect and the planner are shown only the owner's pictures.
  const shown = [...run.answeredTurns.values()].filter(
    ({ role, task, pictures }) => pictures && (role === "judge" || task === "walk" || run.work.get(task)?.accepted),
  );
  const seeing = [...new Set(shown.filter(({ pictures }) => pictures === "seen").map(({ role }) => role))];
  if (seeing.length > 0) return { looked: "seen", summary: `Shown as pictures to: ${seeing.join(", ")}.` };
  return shown.length > 0
    ? { looked: "described", summary: "Nobody looked: the models cannot see, and were given the pages' text." }
    : { looked: "nobody", summary: "Nobody looked at them in this run." };
}

export function pagesView(record: RunRecord): PagesView {
  const { walk, walkOutcomes } = record.run;
  const findings = walk?.findings.map((finding, index) => {
    const { problem, sentence, visits, picture } = finding;
    const outcome = walkOutcomes?.[index] ?? firstOutcome(finding);
    return { problem, sentence, ...outcome, steps: visits.map(describeVisit), picture: pictureFile(record, picture) };
  });
  return {
    ...whoLooked(record.run),
    walk: walk && findings ? { finished: walk.finished, summary: walk.summary, findings } : null,
  };
}
