import { z } from "zod";
import { lookUpTool } from "../../agents/look-up.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { itemised } from "../../agents/prompts/sections.ts";
import { amendmentPrompt, blockerSections, disputePrompt, testabilityPrompt } from "../../agents/prompts/tester.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import { type Blueprint, blueprintSchema } from "../../domain/blueprint.ts";
import type { Blocker, EventOf } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import { type JobRef, jobs } from "../../domain/jobs.ts";
import type { AmendmentNote, AppSpec } from "../../domain/spec.ts";
import { draftOf, openSuite, readDraft } from "../../proof/suite/drafts.ts";
import { checkBlueprint } from "../../rules/blueprint/gates.ts";
import { checkWaivers } from "../../rules/blueprint/waivers.ts";
import { checkScenarios } from "../../rules/scenario/gates.ts";
import { type Patch, suitePatch } from "../../rules/suite/sources.ts";
import { disputedScenarios } from "../../rules/work/dispute.ts";
import { BLUEPRINT_KEYS, namesIn, partBetween, SUITE_KEYS } from "../../rules/work/draft.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { required, specOf } from "../app-state/spec-of.ts";
import { testerInstructions } from "../app-state/tester-instructions.ts";
import { startingSpec } from "../change/change-of.ts";
import { type Authored, author } from "../engine/author.ts";
import type { Session } from "../engine/session.ts";
import { suiteFindings } from "../stages/suite-findings.ts";
import { type Job, stillHidden } from "./job.ts";

type Asker = JobRef & Pick<Job, "lineage">;

export type Case<Who extends Asker = Job> = { job: Who; attempt: number; blocker: Blocker; failures: Finding[] };
export type Ruling = Pick<EventOf<"ruling.made">, "by" | "text" | "amendment">;

export function amendment({ journal }: Session, note: Omit<AmendmentNote, "ids">, patch: Patch): Ruling["amendment"] {
  const { sources, ...part } = patch;
  const ids =
    note.target === "blueprint"
      ? namesIn(part, BLUEPRINT_KEYS)
      : namesIn(part, SUITE_KEYS).map((name) => name.replace("scenarios:", ""));
  return ids.length > 0 ? { ...note, ids, patch: journal.putJson(patch) } : undefined;
}

function rulingOf<Value>(
  session: Session,
  { job, blocker }: Case<Asker>,
  by: "tester" | "architect",
  result: Authored<Value>,
  patchOf: (value: Value) => Patch,
): Ruling {
  if (result.kind === "declined") return { by, text: result.reason };
  if (result.kind === "parked")
    return { by: "factory", text: `The ${by} gave no usable ruling, so nothing has changed.` };
  const patch = patchOf(result.value);
  const amended = amendment(
    session,
    { target: by === "tester" ? "scenario" : "blueprint", task: job.id, reason: blocker.reason },
    patch,
  );
  if (!amended) return { by, text: "Nothing needs to change." };
  const shown = amended.ids.filter((id) => !stillHidden(session.journal.run).includes(id));
  return { by, text: `Amended. ${by === "tester" ? shown.join(", ") : itemised(patch)}`, amendment: amended };
}

export async function askTester(session: Session, dispute: Case): Promise<Ruling> {
  const { job, attempt, blocker, failures } = dispute;
  const spec = required(specOf(session.journal, job.lineage), "blueprint");
  const disputed = disputedScenarios(spec.scenarios, blocker, failures);
  if (disputed.length === 0) return { by: "factory", text: "Name the scenario that is wrong as target, by its id." };
  const before = await openSuite(spec);
  const result = await author(session, {
    job: jobs.ruling(job, attempt),
    role: "tester",
    instructions: testerInstructions(session.journal),
    prompt: disputePrompt(spec, blockerSections(job.id, blocker, failures), before, disputed),
    submission: SUBMISSIONS.scenarios,
    draft: draftOf(before),
    readers: [lookUpTool(spec)],
    draftInPrompt: true,
    decline: "Rule that the scenarios stand, and tell the builder why.",
    parse: (draft) => readDraft(draft, z.object({}), { before, blueprint: spec.blueprint }),
    gate: (after) => suiteFindings(session, spec, { before, after, open: disputed.map(({ id }) => id) }),
  });
  return rulingOf(session, dispute, "tester", result, (after) => suitePatch(before, after));
}

/** An amended blueprint passes the same gates, and the frozen scenarios must still make sense under it. */
function amendmentFindings(spec: AppSpec, blueprint: Blueprint, previous: AppSpec | undefined): Finding[] {
  const outdated = checkScenarios(spec.scenarios, spec.plan, blueprint, { change: previous !== undefined })
    .filter(({ scenario }) => scenario)
    .map((finding) => ({
      ...finding,
      hint: "A frozen scenario rests on what you changed. Put it back, and add to it instead.",
    }));
  return [...checkBlueprint(blueprint, spec.plan, previous?.blueprint), ...outdated];
}

export async function askArchitect(session: Session, dispute: Case<Asker>): Promise<Ruling> {
  const { job, attempt, blocker, failures } = dispute;
  const spec = required(specOf(session.journal, job.lineage), "blueprint");
  const result = await author(session, {
    job: jobs.ruling(job, attempt),
    role: "architect",
    instructions: instructions.architect(),
    prompt:
      job.kind === "suite"
        ? testabilityPrompt(spec, blocker.reason)
        : amendmentPrompt(spec, blockerSections(job.id, blocker, failures)),
    submission: SUBMISSIONS.blueprint,
    draft: spec.blueprint,
    readers: [lookUpTool({ ...spec, scenarios: [] })],
    draftInPrompt: true,
    decline: "Rule that the blueprint stands, and tell whoever asked what to do.",
    parse: (draft) => parseDraft(blueprintSchema, draft, BLUEPRINT_KEYS),
    gate: (blueprint) => [
      ...amendmentFindings(spec, blueprint, startingSpec(session.journal)),
      ...checkWaivers(blueprint, spec.blueprint, failures),
    ],
  });
  return rulingOf(session, dispute, "architect", result, (blueprint) =>
    partBetween(spec.blueprint, blueprint, BLUEPRINT_KEYS),
  );
}
