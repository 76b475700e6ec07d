import { z } from "zod";
import type { Judge } from "../../agents/judge.ts";
import { mendGoal } from "../../agents/prompts/mend.ts";
import { bullets, itemised, prompt, section } from "../../agents/prompts/sections.ts";
import { describeSome, type Submission, submitTool } from "../../agents/submit-tool.ts";
import { type AgentTool, agentTool, type Ending } from "../../agents/types.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { JobRef } from "../../domain/jobs.ts";
import type { Picture } from "../../domain/picture.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Role } from "../../domain/turn.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { BUDGETS, endedAttempts } from "../../rules/work/budgets.ts";
import { mendOf } from "../../rules/work/defects.ts";
import { nextAuthorMove, nextMendMove } from "../../rules/work/diagnosis.ts";
import { type Draft, partBetween } from "../../rules/work/draft.ts";
import type { Parsed } from "../../rules/work/parse-draft.ts";
import { checkTime, park } from "./attempts.ts";
import type { Session } from "./session.ts";

/** An artifact that the planner, the architect or the tester must hand in. */
export type Commission<Value> = {
  job: JobRef;
  role: Role;
  instructions: string;
  prompt: string;
  pictures?: Picture[];
  submission: Submission;
  /** What the first attempt starts from. */
  draft: Draft;
  /** The prompt already shows that draft, or as much of it as the author may see. */
  draftInPrompt?: boolean;
  /** The draft that the prompt shows, where the first attempt starts from a later one. */
  shownDraft?: Draft;
  /** Attempts from before this event answered an older question. */
  after?: number;
  parse(draft: Draft): Parsed<Value> | Promise<Parsed<Value>>;
  gate(value: Value): Finding[] | Promise<Finding[]>;
  rubric?: {
    name: Parameters<Judge["grade"]>[0]["rubric"];
    context: string;
    work(value: NoInfer<Value>): string;
    spec?: AppSpec;
  };
  /** For reading what the prompt only outlines. */
  readers?: AgentTool[];
  /** Offers the author a way to refuse the commission. It says what the `decline` tool does here. */
  decline?: string;
};

export type Authored<Value> =
  { kind: "accepted"; value: Value } | { kind: "declined"; reason: string } | { kind: "parked" };

const LAST_WORDS = 600;

/** The same for every job: a tool that differs would keep a mend from finding its prompt in a provider's cache. */
const DECLINE = "Hand in nothing, and say why. The message says what that does here.";

type Ended = EventOf<"attempt.ended">;
type Verdict = Pick<Ended, "outcome" | "findings" | "blocker">;

/** The artifact once it has passed, and has had its one chance to be rid of the defects that the judge named. */
export async function author<Value>(session: Session, commission: Commission<Value>): Promise<Authored<Value>> {
  const passed = await untilAccepted(session, commission);
  const mend = passed.kind === "accepted" ? mendOf(session.journal, commission.job.id) : undefined;
  const draft = mend?.accepted.ended?.draft;
  if (!draft || !commission.rubric) return passed;
  const goal = section("Defects to mend", mendGoal(mend.defects));
  const mended = await untilAccepted(session, {
    ...commission,
    job: mend.job,
    prompt: prompt(commission.prompt, goal),
    draft: session.journal.json<Draft>(draft),
    shownDraft: commission.shownDraft ?? commission.draft,
    rubric: { ...commission.rubric, context: prompt(commission.rubric.context, goal) },
    decline: "Say why none of the defects is real, or can be mended here. Your work then stands as it passed.",
  });
  return mended.kind === "accepted" ? mended : passed;
}

/** Asks until the artifact passes the coded gates and then the judge, or the budget is spent. */
async function untilAccepted<Value>(session: Session, commission: Commission<Value>): Promise<Authored<Value>> {
  const { journal } = session;
  const { role, after = 0, rubric } = commission;
  const { id, kind, owner } = commission.job;
  for (;;) {
    const work = journal.run.work.get(id);
    const last = endedAttempts(work).findLast(({ started }) => started.seq > after)?.ended;
    const draft = last?.draft ? journal.json<Draft>(last.draft) : commission.draft;
    if (last?.blocker) return { kind: "declined", reason: last.blocker.reason };
    const parsed = last?.outcome === "accepted" ? await commission.parse(draft) : undefined;
    if (parsed && "value" in parsed) return { kind: "accepted", value: parsed.value };

    const move = kind === "mend" ? nextMendMove(id, work) : nextAuthorMove(id, work, after);
    if (move.kind === "park") {
      park(session, id, move.cause);
      return { kind: "parked" };
    }
    checkTime(session);
    // The judge is measured while the author works, so that neither waits for the other.
    if (rubric) session.inBackground(session.judge.calibrate(rubric.name));
    const place = { task: id, attempt: move.number };
    const gated = deskFor(session, commission, place, draft);
    const tools = gated.tools.map(({ name }) => name);
    journal.append({
      type: "attempt.started",
      ...place,
      kind,
      owner,
      role,
      diagnosis: last ? "review" : "first",
      tools,
      owns: [],
      limit: move.limit,
    });
    const ending = await session.converse({
      ...place,
      role,
      instructions: commission.instructions,
      prompt: promptFor(commission, draft, last, journal.run.hints),
      pictures: commission.pictures,
      tools: gated.tools,
      maxSteps: BUDGETS.authorSteps,
      verdict: last?.outcome ?? "first",
    });
    const verdict = await gated.verdict(nothingHandedIn(commission.submission, ending, last));
    journal.append({ type: "attempt.ended", ...place, ...verdict, draft: journal.putJson(gated.draft) });
  }
}

/** The draft is as faulty as before, and the model's own words may be the only account of why. */
function nothingHandedIn({ name }: Submission, { kind, text }: Ending, last: Ended | undefined): Finding[] {
  const words = kind === "prose" && text.trim() ? ` It wrote: ${clip(text.trim(), LAST_WORDS)}` : "";
  const finding: Finding = {
    code: "not_submitted",
    message: `Nothing was handed in: the model finished no call to the tool ${name}.${words}`,
    hint: `Text alone is not read: call ${name}, last without "more".`,
  };
  return [finding, ...(last?.findings.filter(({ code }) => code !== finding.code) ?? [])];
}

function promptFor<Value>(
  commission: Commission<Value>,
  draft: Draft,
  last: Ended | undefined,
  hints: string[],
): string {
  const { keys, show = itemised } = commission.submission;
  const shown = commission.draftInPrompt ? partBetween(commission.shownDraft ?? commission.draft, draft, keys) : draft;
  return prompt(
    commission.prompt,
    section("What decline is for", commission.decline),
    section(commission.draftInPrompt ? "What you have sent so far" : "Your draft so far", show(shown)),
    section("Why it was not accepted. Send only what must change", last && describeSome(last.findings)),
    section("Hints from the app's author", bullets(hints)),
  );
}

/** One attempt's tools, and what became of the draft that they worked on. */
function deskFor<Value>(
  session: Session,
  commission: Commission<Value>,
  place: { task: string; attempt: number },
  draft: Draft,
) {
  const { submission, rubric, decline } = commission;
  let passed: { value: Value } | undefined;
  let declined: string | undefined;
  let findings: Finding[] | undefined;
  const gated = {
    draft,
    tools: [] as AgentTool[],
    async gate(candidate: Draft): Promise<Finding[]> {
      const parsed = await commission.parse(candidate);
      findings = "value" in parsed ? await commission.gate(parsed.value) : parsed.findings;
      if ("value" in parsed && findings.length === 0) passed = parsed;
      session.journal.append({ type: "gate.ran", ...place, gate: submission.name.replace("submit_", ""), findings });
      return findings;
    },
    async verdict(ungated: Finding[]): Promise<Verdict> {
      if (declined !== undefined)
        return { outcome: "blocker", findings: [], blocker: { kind: "cannot_finish", reason: declined } };
      if (!passed) return { outcome: "rejected", findings: findings ?? ungated };
      if (!rubric) return { outcome: "accepted", findings: [] };
      const judged = await session.judge.grade({
        ...place,
        rubric: rubric.name,
        context: rubric.context,
        work: rubric.work(passed.value),
        spec: rubric.spec,
      });
      return judged.passed ? { outcome: "accepted", findings: [] } : { outcome: "rejected", findings: judged.findings };
    },
  };
  gated.tools.push(submitTool(submission, gated), ...(commission.readers ?? []));
  if (decline) {
    const input = z.strictObject({ reason: z.string().trim().min(1) });
    const run = ({ reason }: z.infer<typeof input>) => {
      declined = reason;
      return { verdict: "ok", text: "Passed on.", done: true };
    };
    gated.tools.push(agentTool({ name: "decline", description: DECLINE, input, run }));
  }
  return gated;
}
