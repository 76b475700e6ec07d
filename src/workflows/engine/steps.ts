import { RequestContext } from "@mastra/core/request-context";
import { createStep } from "@mastra/core/workflows";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { type Outcome, outcomeOf, type Session } from "./session.ts";

const SESSION = "workerwright.session";

/** Mastra writes a request context into its snapshots and traces, all but its functions. A session holds keys. */
export function contextFor(session: Session): RequestContext {
  const context = new RequestContext();
  context.set(SESSION, () => session);
  return context;
}

export function sessionIn(context: RequestContext): Session {
  const session = context.get(SESSION);
  if (typeof session === "function") return session();
  throw new FactoryError("input", {
    code: "run_not_driven",
    message: "This workflow was started without a run to drive.",
    hint: "Start or resume a run through Workerwright's operations, which lock it and then run this workflow.",
  });
}

export const runRef = z.object({ runId: z.string() });

/** What each way of stopping a run does to its workflow. */
const WORKFLOW_MOVES: Record<Outcome["status"], "suspend" | "end" | "fail"> = {
  needs_answer: "suspend",
  needs_approval: "suspend",
  planned: "end",
  ready: "end",
  deployed: "end",
  done: "end",
  rejected: "end",
  stuck: "fail",
  unavailable: "fail",
  interrupted: "fail",
  cancelled: "fail",
};

/** A workflow step. Its body must fold the log first and skip what is done, since any step may run again. */
export function stage<const Id extends string>(id: Id, body: (session: Session) => Promise<void>) {
  return createStep({
    id,
    inputSchema: runRef,
    outputSchema: runRef,
    async execute({ inputData, requestContext, suspend, bail }) {
      const session = sessionIn(requestContext);
      try {
        if (!session.outcome) {
          session.signal.throwIfAborted();
          await body(session);
        }
      } catch (error) {
        session.outcome ??= outcomeOf(error, session.signal);
        session.diagnose(error);
      }
      if (!session.outcome) return inputData;
      const { status, cause } = session.outcome;
      const move = WORKFLOW_MOVES[status];
      if (move === "fail") throw new Error(cause ? `${cause.code}: ${cause.message}` : `The run was ${status}.`);
      return move === "suspend" ? suspend({}) : bail(inputData);
    },
  });
}
