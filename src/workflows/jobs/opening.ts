import { type Briefing, builderPrompt } from "../../agents/prompts/builder.ts";
import { lookPrompt } from "../../agents/prompts/built-work.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { prompt, section } from "../../agents/prompts/sections.ts";
import type { Conversation, Opening } from "../../agents/types.ts";
import { hasFeature } from "../../domain/features.ts";
import type { Picture } from "../../domain/picture.ts";
import type { Attempt, Run } from "../../domain/run.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { textsOf, withChanges } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import type { Bench } from "./workbench.ts";

/** A builder who reports one of these holds its own files to be right. */
const FAULTS_ELSEWHERE: readonly (string | undefined)[] = ["scenario_wrong", "probe_wrong", "bug_elsewhere"];

const NO_USE_AT_A_LOOK = ["request", "query", "search_files", "delete_file", "report_blocker"];

/** A designer is told nothing of storage, and an engineer's task that has a designer after it leaves the look to them. */
function unlistedFor({ role, task, spec: { plan } }: Briefing): string[] {
  if (role === "designer") return ["query"];
  return plan.tasks.some((other) => other.role === "designer" && other.dependsOn.includes(task)) ? ["look"] : [];
}

const mayPassAsItIs = (run: Run, last: Attempt | undefined, bench: Bench): boolean =>
  hasFeature(run, "checks_after_rulings") &&
  FAULTS_ELSEWHERE.includes(last?.ended?.blocker?.kind) &&
  Object.keys(bench.written()).length > 0;

/**
 * How a builder's conversation opens. After a ruling code runs the check first, since a turn would only ask for it.
 * Files that then pass are handed in with no conversation, unless their pages have yet to be seen.
 */
export async function openingOf(
  session: Session,
  briefing: Briefing,
  bench: Bench,
  ofGoal: readonly Picture[] = [],
): Promise<(Opening & Pick<Conversation, "afresh">) | undefined> {
  const { journal } = session;
  const { mirror } = bench;
  const owners = mirror ? await ownersPictures(session) : [];
  let condensedAt: string | undefined;

  /** Once pages have passed, studying their pictures needs little of what it took to write them. */
  function afresh(): Opening | undefined {
    const written = bench.written();
    const isAtLook = mirror?.isOwed && bench.stands() && mirror.lookedAt() !== undefined;
    if (!isAtLook || condensedAt === JSON.stringify(written)) return undefined;
    condensedAt = JSON.stringify(written);
    const files = { ...briefing.own, ...textsOf(journal, withChanges({}, written)) };
    return {
      instructions: instructions.looker(),
      prompt: lookPrompt(briefing, files),
      pictures: [...owners, ...ofGoal],
      unlisted: NO_USE_AT_A_LOOK,
    };
  }

  const rechecked = mayPassAsItIs(journal.run, briefing.last, bench) ? (await bench.check()).proof.findings : undefined;
  if (bench.stands() && !mirror?.isOwed && bench.claim(["check"], 0).length === 0) return undefined;
  const seen = bench.stands() ? await mirror?.tool.run({}, 0) : undefined;
  const atLook = afresh();
  if (seen && atLook) {
    const pictures = [...(atLook.pictures ?? []), ...(seen.pictures ?? [])];
    return { ...atLook, prompt: prompt(atLook.prompt, section("What a look gives", seen.text)), pictures, afresh };
  }
  return {
    instructions: instructions.builder(briefing.role, briefing.spec.blueprint),
    prompt: builderPrompt({ ...briefing, rechecked, mustLook: mirror?.isOwed }),
    pictures: [...owners, ...ofGoal],
    unlisted: unlistedFor(briefing),
    afresh,
  };
}
