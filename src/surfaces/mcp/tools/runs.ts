import { z } from "zod";
import { isObject } from "../../../domain/json.ts";
import type { Turn } from "../../../domain/turn.ts";
import { type RunView, runViewSchema } from "../../../operations/views/run-view.ts";
import type { Attendant } from "../attendant.ts";
import type { Adapter } from "./adapt.ts";

type Result = Record<string, unknown>;

const isRun = (value: unknown): value is RunView => isObject(value) && "lastSeq" in value;

/** An operation returns a run's view as its whole result, or as `run`. */
export const runIn = (result: Result): RunView | undefined => [result, result.run].find(isRun);

export const withRun = (result: Result, run: RunView): Result =>
  isRun(result) ? { ...result, ...run } : { ...result, run };

/** Rewrites the advice in a result's run for a model. With `follow`, the person is called when that run needs them. */
export const advised =
  (attendant: Attendant, follow: boolean): Adapter =>
  (definition) => ({
    ...definition,
    async run(input, context) {
      const result = await definition.run(input, context);
      const run = runIn(result);
      if (!run) return result;
      if (follow && !input.dryRun) attendant.follow(run.id);
      return withRun(result, await attendant.present(run));
    },
  });

const briefRunSchema = runViewSchema.pick({ id: true, status: true, kind: true, app: true, stage: true });

/** Parsing a result with the narrower schema drops the other fields. */
export const briefList: Adapter = (definition) => ({
  ...definition,
  output: definition.output.extend({ items: z.array(briefRunSchema.extend({ startedAt: z.string() })) }),
});

function afterTurnNext(run: RunView, turn: Turn | null, role: unknown): string {
  if (turn) {
    return (
      `You are the ${turn.role}. Do as turn.instructions and turn.messages say, by calling turn_answer with ` +
      `{"runId": "${run.id}", "key": "${turn.key}", "agent": YOUR_NAME, "answer": {"toolCalls": [{"name": ONE_OF_turn.tools, "input": {…}}]}}. ` +
      `Then call turn_next with the same "agent", and what you have seen is not sent again.`
    );
  }
  if (run.status !== "running" || !Object.values(run.models).includes("relay")) return run.next;
  const waiting = run.openTurns.filter(({ relay }) => relay).map(({ key }) => key);
  return role && waiting.length > 0
    ? `No turn for that role yet. These wait for whoever answers the other roles: ${waiting.join(", ")}.`
    : "No turn yet: the factory is running its checks. Call turn_next again.";
}

/** A build takes dozens of turns, so each brings only what is needed to answer it. */
export const briefTurn: Adapter = (definition) => ({
  ...definition,
  output: z.object({
    next: z.string(),
    run: briefRunSchema.extend({ cause: runViewSchema.shape.cause, questions: runViewSchema.shape.questions }),
    turn: definition.output.shape.turn,
  }),
  async run(input, context) {
    const { run, turn } = (await definition.run(input, context)) as { run: RunView; turn: Turn | null };
    return { next: afterTurnNext(run, turn, input.role), run, turn };
  },
});
