import { instructions } from "../../agents/prompts/instructions.ts";
import { startOf, walkPrompt } from "../../agents/prompts/walk.ts";
import { openWalk, type Reported } from "../../agents/walk-tools.ts";
import type { EventOf } from "../../domain/events.ts";
import { hasFeature } from "../../domain/features.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import type { WalkFinding } from "../../domain/visit.ts";
import { closing } from "../../proof/tools.ts";
import type { Subject } from "../../proof/types.ts";
import { BUDGETS, walkTurnsFor } from "../../rules/work/budgets.ts";
import { keepPicture } from "../../store/log/pictures.ts";
import { previousSpec } from "../app-state/spec-of.ts";
import { checkTime } from "../engine/attempts.ts";
import { enter, type Session } from "../engine/session.ts";
import { appAsItStands, replayVisits, settleFindings, WALK } from "./walk-repairs.ts";

type Result = Pick<EventOf<"walk.ran">, "finished" | "summary" | "findings">;

/** A first build with pages is walked through, and a change that adds one. */
function wantsWalk(record: RunRecord): boolean {
  const { run } = record;
  if (!hasFeature(run, "walk_through") || !run.settings.browser || modeOf(record) === "recheck") return false;
  const earlier = previousSpec(record)?.blueprint.pages.map(({ id }) => id) ?? [];
  return run.blueprint?.pages.some(({ id }) => !earlier.includes(id)) ?? false;
}

/** Testers forget a visit that their problem rests on, so the whole way there is tried before it is doubted. */
async function confirm(session: Session, subject: Subject, { history, ...finding }: Reported): Promise<WalkFinding> {
  for (const visits of history.length > finding.visits.length ? [finding.visits, history] : [history]) {
    const { wentAlike, isMet } = await replayVisits(session, subject, { ...finding, visits });
    if (wentAlike && !isMet) return { ...finding, visits, reproduced: true };
  }
  return { ...finding, reproduced: false };
}

async function walkThrough(session: Session): Promise<Result> {
  const { journal, prover } = session;
  const subject = appAsItStands(session);
  const room = await prover.showroom(subject);
  if (typeof room === "string") return { finished: false, summary: room, findings: [] };
  const { spec } = subject;
  const turns = hasFeature(journal.run, "sized_walk") ? walkTurnsFor(spec.blueprint.pages.length) : BUDGETS.walkTurns;
  const walk = openWalk(room, spec.vision.sentences, (shot) => keepPicture(journal, shot), turns);
  await closing(room, async () => {
    const start = await room.visit({ as: "passer-by", steps: [{ do: "goto", on: startOf(spec.blueprint) }] }, [
      "phone",
    ]);
    return session.converse({
      role: "tester",
      task: WALK,
      attempt: 1,
      instructions: instructions.walker(),
      prompt: walkPrompt(spec, room.waysIn, start, turns),
      tools: walk.tools,
      // One to spare, for a report that is refused.
      maxSteps: turns + 1,
      verdict: "first",
    });
  });
  if (!walk.report) return { finished: false, summary: "The tester handed in no report.", findings: [] };
  const findings: WalkFinding[] = [];
  for (const reported of walk.report.findings) findings.push(await confirm(session, subject, reported));
  return { finished: true, summary: walk.report.summary, findings };
}

/** The tester uses the app as its user would. It comes before the release gate, which so proves its repairs too. */
export async function walk(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  if (run.walkOutcomes || run.releases.length > 0 || !wantsWalk(journal)) return;
  enter(session, "release");
  if (!run.walk) {
    checkTime(session);
    journal.append({ type: "walk.ran", ...(await walkThrough(session)) });
  }
  journal.append({ type: "walk.settled", outcomes: await settleFindings(session, run.walk?.findings ?? []) });
}
