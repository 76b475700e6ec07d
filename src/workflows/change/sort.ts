import { instructions } from "../../agents/prompts/instructions.ts";
import { sorterPrompt } from "../../agents/prompts/sorter.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import { type Sorting, sortingSchema } from "../../domain/change.ts";
import { FactoryError, faultOf } from "../../domain/errors.ts";
import { hasFeature } from "../../domain/features.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import { modeOf } from "../../domain/mode.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Vision } from "../../domain/vision.ts";
import { checkSorting, longerWay } from "../../rules/change/sorting.ts";
import { applyEdits } from "../../rules/change/vision-edit.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { requestedVision } from "../app-state/next-vision.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { previousSpec, required, visionOf } from "../app-state/spec-of.ts";
import { pick } from "../app-state/trees.ts";
import { stopForParked } from "../engine/attempts.ts";
import { author } from "../engine/author.ts";
import { type Session, stop } from "../engine/session.ts";
import { builtCode } from "./change-of.ts";

function visionAfter({ journal }: Session, { edits }: Sorting): Vision {
  const vision = required(visionOf(journal), "vision");
  if (!journal.run.asked) return vision;
  return requestedVision(vision, applyEdits(vision.text, edits).text, journal.run.vision?.ownersFile !== undefined);
}

/** Edits may leave a text that is no vision, such as an empty one. */
function unreadable(session: Session, sorting: Sorting): Finding[] {
  try {
    visionAfter(session, sorting);
    return [];
  } catch (error) {
    if (!(error instanceof FactoryError)) throw error;
    return [{ ...faultOf(error), code: "bad_vision_edit" }];
  }
}

function logSorting(session: Session, previous: AppSpec, sorting: Sorting): void {
  const { journal } = session;
  const { edits, serve, ...sorted } = sorting;
  const vision = visionAfter(session, sorting);
  const why = longerWay(sorting, previous, vision);
  journal.append({
    type: "change.sorted",
    ...sorted,
    summary: sorted.summary.replace(/[\s\p{Cc}]+/gu, " "),
    ...(why && { path: "feature", longerWay: why }),
    vision: journal.putJson(vision),
    digest: vision.digest,
    served: pick(journal.run.asked?.attached ?? {}, (path) => serve.includes(path)),
  });
}

/** One short turn says which way a change goes, and works a request into the vision. */
export async function sort(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  if (run.sorted || run.plan || modeOf(journal) !== "change") return;
  if (!run.asked && !hasFeature(run, "sorted_changes")) return;
  const previous = required(previousSpec(journal), "earlier version");
  const files = Object.keys(builtCode(journal, run.folder?.base ?? {}, previous.blueprint));
  const attached = Object.keys(run.asked?.attached ?? run.vision?.files ?? {});
  const request = run.asked && { attached, hasEvidence: run.asked.evidence !== undefined };
  const vision = required(visionOf(journal), "vision");
  const result = await author(session, {
    job: jobs.sort,
    role: "planner",
    instructions: instructions.sorter(),
    prompt: sorterPrompt({ previous, vision, files, request: run.asked, attached }),
    pictures: await ownersPictures(session),
    submission: SUBMISSIONS.sorting,
    draft: {},
    after: run.refilledAt,
    ...(request && { decline: "Tell the owner why nothing can be changed, and what they could ask instead." }),
    parse: (draft) => parseDraft(sortingSchema, request ? draft : { ...draft, serve: [] }, {}),
    gate: (sorting) => [...checkSorting(sorting, { previous, files, request }), ...unreadable(session, sorting)],
  });
  if (result.kind === "accepted") return logSorting(session, previous, result.value);
  if (result.kind === "parked") return stopForParked(session, [jobs.sort.id]);
  stop(session, "stuck", {
    code: "request_declined",
    message: `Nothing was changed. ${result.reason}`,
    hint: "Ask again in other words, or resume with --hint to say more.",
  });
}
