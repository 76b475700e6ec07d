import { z } from "zod";
import { sabotagePrompt } from "../../agents/prompts/tester.ts";
import { harmlessSchema, SUBMISSIONS } from "../../agents/submissions.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import type { SabotageResult } from "../../domain/proof.ts";
import type { Run } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import { breaksOf } from "../../proof/sabotage/breaks.ts";
import { draftOf, openSuite, readDraft } from "../../proof/suite/drafts.ts";
import { isWorthBreaking } from "../../rules/change/touched.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import { suitePatch } from "../../rules/suite/sources.ts";
import { currentApp } from "../app-state/branch.ts";
import { testerInstructions } from "../app-state/tester-instructions.ts";
import { layOut } from "../app-state/trees.ts";
import { changedCode, startingSpec } from "../change/change-of.ts";
import { author } from "../engine/author.ts";
import type { Session } from "../engine/session.ts";
import { amendment } from "../jobs/rulings.ts";
import { suiteFindings } from "./suite-findings.ts";

export const UNNOTICED = "sabotage_unnoticed";

const testerAnswers = (run: Run): Run["rulings"] =>
  run.rulings.filter(({ task }) => run.work.get(task)?.kind === "sabotage");

/** Any break goes to the tester once. Only an open guard keeps coming back, and so blocks the release. */
function owed(run: Run): SabotageResult[] {
  const answers = testerAnswers(run);
  const harmless = answers.flatMap((answer) => answer.harmless ?? []).map(({ id }) => id);
  const unnoticed =
    run.sabotage?.results.filter(({ id, caughtBy }) => caughtBy === null && !harmless.includes(id)) ?? [];
  return answers.length === 0 ? unnoticed : unnoticed.filter(({ kind }) => kind === "open_guard");
}

/** On a sorted change, the ids of the breaks that it concerns. Otherwise undefined, which stands for all. */
function breaksToTry({ journal }: Session, spec: AppSpec, tree: Tree): string[] | undefined {
  const previous = journal.run.sorted && startingSpec(journal);
  if (!previous) return undefined;
  const change = { previous, spec, files: changedCode(journal, tree, spec.blueprint) };
  return breaksOf(spec.blueprint, []).flatMap((each) => (isWorthBreaking(each, change) ? [each.id] : []));
}

/** Breaks the app on purpose. A break that a scenario has caught is not tried again. */
export async function sabotage(session: Session, spec: AppSpec, tree: Tree, round: number): Promise<Finding[]> {
  const { journal, prover } = session;
  const earlier = journal.run.sabotage;
  const open =
    earlier?.results.filter(({ caughtBy }) => caughtBy === null).map(({ id }) => id) ??
    breaksToTry(session, spec, tree);
  if (earlier?.round !== round && open?.length !== 0) {
    const subject = { dir: layOut(journal, "sabotage", tree), spec, seed: journal.run.started.seed };
    const fresh = await prover.sabotage(subject, open);
    const results = earlier?.results.map((old) => fresh.find(({ id }) => id === old.id) ?? old) ?? fresh;
    journal.append({ type: "sabotage.ran", round, results });
  }
  return owed(journal.run).map(({ id, description }) => ({
    code: UNNOTICED,
    message: `No scenario noticed ${id}: ${description}`,
    hint: "The tester must add a scenario that does.",
  }));
}

type Reply = { scenarios: Scenario[]; harmless: z.infer<typeof harmlessSchema> };

/** If a scenario expects the refusal and still passes with the guard open, the handlers refuse too. */
function refusalIsTested({ blueprint }: AppSpec, scenarios: readonly Scenario[], scheme: string): boolean {
  const refusals: unknown[] = blueprint.schemes.find(({ name }) => name === scheme)?.refusals ?? [];
  const guarded = blueprint.routes.filter((route) => route.scheme === scheme).map(({ id }) => id);
  return scenarios
    .flatMap(({ steps }) => steps.flatMap(requestsOf))
    .some(({ route, expect }) => guarded.includes(route) && refusals.includes(expect?.status));
}

function replyFindings(spec: AppSpec, breaks: readonly SabotageResult[], { scenarios, harmless }: Reply): Finding[] {
  return breaks.flatMap(({ id, kind, target }): Finding[] => {
    if (!harmless.some((ruled) => ruled.id === id)) {
      if (scenarios.length > spec.scenarios.length) return [];
      return [
        {
          code: "break_unanswered",
          message: `Nothing answers ${id}.`,
          hint: "Add a scenario that notices it, or list it as harmless.",
        },
      ];
    }
    if (kind !== "open_guard" || refusalIsTested(spec, spec.scenarios, target)) return [];
    return [
      {
        code: "guard_not_harmless",
        message: `${id} opens a guard whose refusal no scenario expects.`,
        hint: `Remove harmless:${id}, and add a scenario in which ${target} refuses.`,
      },
    ];
  });
}

/** Asks the tester to close the gaps that sabotage found. */
export async function answerSabotage(session: Session, round: number): Promise<void> {
  const { journal } = session;
  const job = jobs.sabotage(round);
  const { id } = job;
  if (journal.run.rulings.some(({ task }) => task === id)) return;
  const { spec } = currentApp(session);
  const breaks = owed(journal.run);
  const before = await openSuite(spec);
  const result = await author(session, {
    job,
    role: "tester",
    instructions: testerInstructions(session.journal),
    prompt: sabotagePrompt(spec, before, breaks),
    submission: SUBMISSIONS.sabotage,
    draft: draftOf(before),
    draftInPrompt: true,
    parse: (draft) =>
      readDraft(draft, z.object({ harmless: harmlessSchema.default([]) }), { before, blueprint: spec.blueprint }),
    gate: async (reply) => [
      ...replyFindings(spec, breaks, reply),
      ...(await suiteFindings(session, spec, { before, after: reply, open: [] })),
    ],
  });
  const { harmless, ...after } = result.kind === "accepted" ? result.value : { ...before, harmless: [] };
  const reason = `No scenario noticed ${breaks.map((unnoticed) => unnoticed.id).join(", ")}.`;
  const added = amendment(session, { target: "scenario", task: id, reason }, suitePatch(before, after));
  const text = [
    ...(added ? [`Added ${added.ids.join(", ")}.`] : []),
    ...harmless.map((ruled) => `${ruled.id} is harmless: ${ruled.reason}`),
  ].join("\n");
  const attempt = journal.run.work.get(id)?.attempts.length ?? 1;
  journal.append({
    type: "ruling.made",
    task: id,
    attempt,
    owner: id,
    by: "tester",
    text: text || "No usable answer.",
    harmless,
    ...(added && { amendment: added }),
  });
}
