import { z } from "zod";
import { bugPrompt } from "../../agents/prompts/change-tester.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import type { ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { isTransient } from "../../proof/scenario/failure.ts";
import { draftOf, type FrozenSuite, readDraft } from "../../proof/suite/drafts.ts";
import { currentApp } from "../app-state/branch.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { required } from "../app-state/spec-of.ts";
import { testerInstructions } from "../app-state/tester-instructions.ts";
import { layOut } from "../app-state/trees.ts";
import { author } from "../engine/author.ts";
import { type Session, stop } from "../engine/session.ts";
import { suiteFindings } from "../stages/suite-findings.ts";
import { suiteReaders } from "./briefs.ts";
import { changedCode, changeOf } from "./change-of.ts";

const TRY_AGAIN = "Change it to try another way in which the report could come about, or call decline.";

function notShown({ id, name }: Scenario, { status }: ScenarioResult): Finding {
  const outcomes = {
    passed: "passes on the app as it is",
    failed: "got no answer in time, which shows nothing",
    skipped: "could not be run here: it needs a browser, or an earlier version",
  };
  return {
    code: "not_reproduced",
    message: `Scenario ${id} (${name}) ${outcomes[status]}.`,
    hint: TRY_AGAIN,
    scenario: id,
  };
}

/** Nothing, once one of the new scenarios fails on the app as it is today. */
async function unreproduced(session: Session, added: Scenario[]): Promise<Finding[]> {
  const { journal, prover } = session;
  if (added.length === 0) return [{ code: "not_reproduced", message: "No scenario was added.", hint: TRY_AGAIN }];
  const { spec, tree } = currentApp(session);
  const results = await prover.play(
    { dir: layOut(journal, "today", tree), spec, seed: journal.run.started.seed },
    added,
  );
  if (results.some(({ failure }) => failure && !isTransient(failure))) return [];
  return added.map((scenario, index) => notShown(scenario, required(results[index], "result")));
}

function giveUp(session: Session, why: string): undefined {
  const tried = session.journal.events
    .flatMap((event) => (event.type === "gate.ran" ? event.findings : []))
    .filter(({ code, scenario }) => code === "not_reproduced" && scenario);
  const cause = {
    code: "not_reproduced",
    message: `Could not reproduce the fault, so nothing was changed. ${why}`,
    hint: "Say exactly what you did and what you saw, in a new change or by resuming with --hint.",
  } as const;
  stop(session, "stuck", cause, [...new Map(tried.map((finding) => [finding.message, finding])).values()]);
}

/** The suite with a scenario that fails on today's code. Where there can be none, the run is stopped. */
export async function reproduce(
  session: Session,
  before: FrozenSuite,
  open: readonly string[],
): Promise<WrittenSuite | undefined> {
  const { journal } = session;
  const { spec } = currentApp(session);
  const change = required(changeOf(journal, spec), "sorting");
  const result = await author(session, {
    job: jobs.suite,
    role: "tester",
    instructions: testerInstructions(session.journal),
    prompt: bugPrompt(change, before),
    pictures: await ownersPictures(session),
    submission: SUBMISSIONS.scenarios,
    draft: draftOf(before),
    draftInPrompt: true,
    readers: suiteReaders(change, before),
    after: journal.run.refilledAt,
    decline: "Tell the owner that no scenario shows the fault: say what you tried, and what they could tell you.",
    parse: (draft) => readDraft(draft, z.object({}), { before, blueprint: spec.blueprint }),
    async gate(after) {
      const findings = await suiteFindings(session, spec, { before, after, open });
      const added = after.scenarios.filter(({ id }) => !before.scenarios.some((old) => old.id === id));
      return findings.length > 0 ? findings : unreproduced(session, added);
    },
  });
  if (result.kind === "accepted") return result.value;
  return giveUp(session, result.kind === "declined" ? result.reason : "The tester's attempts are spent.");
}

/** A ruling may find that the failing scenario was itself at fault. Then no bug was shown, and none was mended. */
export async function confirmRepair(session: Session): Promise<void> {
  const { journal } = session;
  if (journal.run.sorted?.path !== "bug" || journal.run.releases.length > 0) return;
  const { spec, tree } = currentApp(session);
  if (changedCode(journal, tree, spec.blueprint).length === 0)
    giveUp(session, "The scenario that failed passes with no change to the code.");
}
