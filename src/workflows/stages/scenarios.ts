import { z } from "zod";
import { featurePrompt } from "../../agents/prompts/change-tester.ts";
import { prompt, section } from "../../agents/prompts/sections.ts";
import {
  adriftSection,
  suiteAsked,
  suiteChangePrompt,
  suiteExhibit,
  suitePrompt,
} from "../../agents/prompts/tester.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { Fault } from "../../domain/errors.ts";
import { hasFeature } from "../../domain/features.ts";
import { jobs } from "../../domain/jobs.ts";
import { modeOf } from "../../domain/mode.ts";
import { type Untestable, untestableSchema, withReviewOf } from "../../domain/plan.ts";
import type { Run } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { draftOf, type FrozenSuite, openSuite, readDraft } from "../../proof/suite/drafts.ts";
import { asksNoNewScenario } from "../../rules/change/touched.ts";
import { checkScenarios } from "../../rules/scenario/gates.ts";
import { chooseHidden } from "../../rules/scenario/hidden.ts";
import { openToChange, overruled, regressionSuite, suiteChanges } from "../../rules/scenario/suite-change.ts";
import { checkTallies } from "../../rules/scenario/tallies.ts";
import { checkUntestable } from "../../rules/scenario/untestable.ts";
import { regressionSources } from "../../rules/suite/sources.ts";
import { BUDGETS, endedAttempts } from "../../rules/work/budgets.ts";
import type { Draft } from "../../rules/work/draft.ts";
import { liveVersion } from "../app-state/live-version.ts";
import { previousSpec, required, specOf } from "../app-state/spec-of.ts";
import { testerInstructions } from "../app-state/tester-instructions.ts";
import { suiteChangeBrief } from "../change/briefs.ts";
import { changeOf, startingSpec } from "../change/change-of.ts";
import { reproduce } from "../change/reproduce.ts";
import { stopForParked } from "../engine/attempts.ts";
import { type Authored, author } from "../engine/author.ts";
import { enter, type Session, stop } from "../engine/session.ts";
import { askArchitect } from "../jobs/rulings.ts";
import { suiteFindings } from "./suite-findings.ts";

type Suite = WrittenSuite & { untestable: Untestable[] };

const rulingsOf = (run: Run): Run["rulings"] => run.rulings.filter(({ task }) => task === jobs.suite.id);

const besideScenarios = z.object({ untestable: z.array(untestableSchema).default([]) });

const editedByHand = ({ folder }: Run): string[] =>
  Object.entries(folder?.handLines ?? {}).flatMap(([path, lines]) =>
    path.startsWith("spec/") && lines.length > 0 ? [path] : [],
  );

function freeze(
  { journal }: Session,
  { scenarios, sources = {}, untestable = [] }: Pick<AppSpec, "scenarios" | "sources"> & { untestable?: Untestable[] },
  before: readonly Scenario[],
): void {
  const { blueprint } = required(specOf(journal), "blueprint");
  const ids = scenarios.map(({ id }) => id);
  // The scenario that shows a bug is all that its builder has to go by.
  const added = journal.run.sorted?.path === "bug" ? [] : ids.filter((id) => !before.some((old) => old.id === id));
  journal.append({
    type: "scenarios.frozen",
    scenarios: journal.putJson(scenarios),
    ...(Object.keys(sources).length > 0 && { sources: journal.putJson(sources) }),
    ids,
    hidden: chooseHidden(scenarios, added, blueprint, journal.run.started.seed),
    ...suiteChanges(before, scenarios),
    ...(untestable.length > 0 && { untestable }),
  });
}

/** The old scenarios that no longer pass the gates, or that their files do not yield. The tester may always mend these. */
function needingCare(suite: FrozenSuite, { plan, blueprint }: AppSpec): string[] {
  const findings = checkScenarios(suite.scenarios, plan, blueprint, { change: true });
  return [...findings.flatMap(({ scenario }) => scenario ?? []), ...suite.adrift];
}

async function writeSuite(
  session: Session,
  previous: AppSpec | undefined,
  before: FrozenSuite,
): Promise<Authored<Suite>> {
  const { journal } = session;
  const spec = required(specOf(journal), "blueprint");
  const open = previous ? [...new Set([...openToChange(previous, spec), ...needingCare(before, spec)])] : [];
  const kept = { before, after: before, open };
  const change = changeOf(journal, spec);
  const mayStand = previous && (spec.plan.tasks.length === 0 || (change && asksNoNewScenario(change)));
  if (mayStand && (await suiteFindings(session, spec, kept)).length === 0) {
    return { kind: "accepted", value: { ...before, untestable: [] } };
  }
  const ruling = rulingsOf(journal.run).at(-1);
  const sentSoFar = ruling && journal.run.work.get(jobs.suite.id)?.attempts[ruling.attempt - 1]?.ended?.draft;
  const upgraded = previous && ((await liveVersion(session))?.spec ?? previous);
  const whole = (): string =>
    previous && upgraded ? suiteChangePrompt(spec, previous, upgraded, open) : suitePrompt(spec);
  return author<Suite>(session, {
    job: jobs.suite,
    role: "tester",
    instructions: testerInstructions(session.journal),
    prompt: prompt(
      change && upgraded ? featurePrompt(change, before, upgraded, open) : whole(),
      adriftSection(before.adrift, editedByHand(journal.run)),
      section("The architect's answer to what you declined", ruling?.text),
    ),
    submission: SUBMISSIONS.suite,
    draft: sentSoFar ? journal.json<Draft>(sentSoFar) : draftOf(before),
    after: ruling?.seq,
    decline: "Send the blueprint back to the architect: say what keeps it from being tested. Your draft is kept.",
    parse: (draft) => readDraft(draft, besideScenarios, { before, blueprint: spec.blueprint }),
    async gate({ untestable, ...after }) {
      const { scenarios } = after;
      const next = { ...spec, plan: withReviewOf(spec.plan, untestable) };
      const exit = "If a new or changed requirement makes it wrong, add that requirement to its covers. ";
      const mayChange = [...open, ...(previous ? overruled(previous, { ...spec, scenarios }) : [])];
      return [
        ...checkUntestable(untestable, spec.plan),
        ...(hasFeature(journal.run, "sound_tallies") ? checkTallies(scenarios) : []),
        ...(await suiteFindings(session, next, { before, after, open: mayChange, exit })),
      ];
    },
    rubric: { name: "scenarios", context: suiteAsked(spec), work: (suite) => suiteExhibit(suite), spec },
    ...(change && suiteChangeBrief(change, before)),
  });
}

/** Takes the tester's objection to the architect. False when the two have had all their rounds. */
async function sendBack(session: Session, reason: string): Promise<boolean> {
  const { journal } = session;
  const { run } = journal;
  if (rulingsOf(run).filter(({ seq }) => seq > run.refilledAt).length >= BUDGETS.bounces) return false;
  const attempt = endedAttempts(run.work.get(jobs.suite.id)).length;
  const ruling = await askArchitect(session, {
    job: { ...jobs.suite, lineage: [] },
    attempt,
    blocker: { kind: "need_blueprint_change", reason },
    failures: [],
  });
  journal.append({ type: "ruling.made", task: jobs.suite.id, attempt, owner: jobs.suite.id, ...ruling });
  return true;
}

export async function scenarios(session: Session): Promise<void> {
  const { journal } = session;
  if (journal.run.frozen) return;
  enter(session, "scenarios");
  const previous = startingSpec(journal);
  if (previous && modeOf(journal) === "recheck") return freeze(session, previous, previous.scenarios);
  const unrenamed = previousSpec(journal);
  const earlier = unrenamed ? regressionSuite(unrenamed) : [];

  const before = await openSuite({
    scenarios: previous ? regressionSuite(previous) : [],
    sources: regressionSources(previous?.sources),
    blueprint: (previous ?? required(specOf(journal), "blueprint")).blueprint,
  });
  if (journal.run.sorted?.path === "bug") {
    const suite = await reproduce(session, before, needingCare(before, required(specOf(journal), "blueprint")));
    return suite && freeze(session, suite, earlier);
  }
  let result = await writeSuite(session, previous, before);
  while (result.kind === "declined" && (await sendBack(session, result.reason))) {
    result = await writeSuite(session, previous, before);
  }
  if (result.kind === "accepted") return freeze(session, result.value, earlier);
  if (result.kind === "parked") return stopForParked(session, [jobs.suite.id]);
  const cause: Fault = {
    code: "blueprint_untestable",
    message: `The tester still cannot test the app after ${BUDGETS.bounces} rulings by the architect.`,
    hint: "Resume with --hint to settle the matter, or change the vision and build again.",
  };
  stop(session, "stuck", cause, [
    { code: "cannot_finish", message: result.reason, hint: "This is the tester's own account." },
  ]);
}
