import { z } from "zod";
import { startsPrompt } from "../../agents/prompts/tester.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import { hasFeature } from "../../domain/features.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { isEssential, type ProbeNotRun, type Proof } from "../../domain/proof.ts";
import { draftOf, openSuite, readDraft } from "../../proof/suite/drafts.ts";
import { reopenedRoutes } from "../../rules/change/touched.ts";
import { suitePatch } from "../../rules/suite/sources.ts";
import { currentApp } from "../app-state/branch.ts";
import { fullLineage, specOf } from "../app-state/spec-of.ts";
import { testerInstructions } from "../app-state/tester-instructions.ts";
import { startingSpec } from "../change/change-of.ts";
import { author } from "../engine/author.ts";
import type { Session } from "../engine/session.ts";
import { amendment, askArchitect, type Ruling } from "../jobs/rulings.ts";
import { suiteFindings } from "./suite-findings.ts";

/** Any probe without a start goes to the tester once. Only an essential one keeps coming back, and so blocks the release. */
function owed(record: RunRecord): ProbeNotRun[] {
  const { run } = record;
  const release = run.releases.at(-1);
  if (!release || !hasFeature(run, "probe_starts")) return [];
  const wasAsked = run.rulings.some(({ task }) => run.work.get(task)?.kind === "starts");
  const { probesNotRun = [] } = record.json<Proof>(release.proof);
  // A change answers only for the routes that it has touched.
  const [previous, spec] = [run.sorted && startingSpec(record), specOf(record)];
  const touched = previous && spec && reopenedRoutes(previous, spec);
  const isNews = (route = ""): boolean => !wasAsked && (touched?.includes(route) ?? true);
  return probesNotRun.filter(({ kind, route, waived }) => !waived && (isNews(route) || isEssential(kind)));
}

const findingOf = ({ id, route, why }: ProbeNotRun): Finding => ({
  code: "probe_not_run",
  message: `The probe ${id} did not run: ${why}.`,
  hint: "The tester must add a scenario that it can start from.",
  ...(route && { route }),
});

export const unstartedProbes = (record: RunRecord): Finding[] => owed(record).map(findingOf);

/** Asks the tester for scenarios that the probes can start from. Where there can be none, the architect rules. */
export async function supplyStarts(session: Session, round: number): Promise<void> {
  const { journal } = session;
  const job = jobs.starts(round);
  if (journal.run.rulings.some(({ task }) => task === job.id)) return;
  const { spec } = currentApp(session);
  const probes = owed(journal);
  const before = await openSuite(spec);
  const result = await author(session, {
    job,
    role: "tester",
    instructions: testerInstructions(session.journal),
    prompt: startsPrompt(spec, before, probes),
    submission: SUBMISSIONS.scenarios,
    draft: draftOf(before),
    draftInPrompt: true,
    decline: "Say why no scenario can give any of these probes a start.",
    parse: (draft) => readDraft(draft, z.object({}), { before, blueprint: spec.blueprint }),
    gate: (after) => suiteFindings(session, spec, { before, after, open: [] }),
  });
  const attempt = journal.run.work.get(job.id)?.attempts.length ?? 1;
  const essential = probes.filter(({ kind }) => isEssential(kind));
  let ruling: Ruling = { by: "tester", text: result.kind === "declined" ? result.reason : "No scenario was added." };
  if (result.kind === "accepted") {
    const reason = `No scenario gave a start to ${probes.map(({ id }) => id).join(", ")}.`;
    const added = amendment(session, { target: "scenario", task: job.id, reason }, suitePatch(before, result.value));
    if (added) ruling = { by: "tester", text: `Added ${added.ids.join(", ")}.`, amendment: added };
  } else if (result.kind === "declined" && essential.length > 0) {
    ruling = await askArchitect(session, {
      job: { ...job, lineage: fullLineage(journal.run) },
      attempt,
      blocker: { kind: "probe_wrong", reason: result.reason },
      failures: essential.map(findingOf),
    });
  }
  journal.append({ type: "ruling.made", task: job.id, attempt, owner: job.id, ...ruling });
}
