import type { StepState } from "./deploy.ts";
import type { EventOf, RunEvent } from "./events.ts";

/** One plan and what became of it. A plan that has ended is never taken up again: a new one replaces it. */
export type Round = {
  planned: EventOf<"deploy.planned">;
  asked?: EventOf<"deploy.asked">;
  approved?: EventOf<"deploy.approved">;
  restorePoint?: string;
  steps: Map<string, StepState>;
  checked?: EventOf<"deploy.checked">;
  ended?: EventOf<"deploy.rejected" | "deploy.expired" | "deploy.voided" | "deploy.finished">;
};

export type Deploy = {
  requested?: EventOf<"deploy.requested">;
  proven?: EventOf<"deploy.proven">;
  round?: Round;
  /** The folders of the backups that the run has taken, oldest first. */
  backups: string[];
};

export function foldDeploy(events: Iterable<RunEvent>): Deploy {
  const deploy: Deploy = { backups: [] };
  for (const event of events) {
    if (event.type === "deploy.requested") deploy.requested = event;
    else if (event.type === "deploy.proven") deploy.proven = event;
    else if (event.type === "deploy.backed_up") deploy.backups.push(event.dir);
    else if (event.type === "deploy.planned") deploy.round = { planned: event, steps: new Map() };
    else if (deploy.round && !deploy.round.ended && "digest" in event && event.digest === deploy.round.planned.digest) {
      applyToRound(deploy.round, event);
    }
  }
  return deploy;
}

function applyToRound(round: Round, event: RunEvent): void {
  switch (event.type) {
    case "deploy.asked":
      round.asked = event;
      break;
    case "deploy.approved":
      if (round.asked) round.approved ??= event;
      break;
    case "deploy.saved":
      round.restorePoint = event.restorePoint;
      break;
    case "deploy.step":
      round.steps.set(event.step, event.state);
      break;
    case "deploy.checked":
      round.checked = event;
      break;
    case "deploy.rejected":
    case "deploy.expired":
    case "deploy.voided":
    case "deploy.finished":
      round.ended = event;
      break;
  }
}

/** The proof of the very files that the current plan ships, upgraded from the commit that it replaces. */
export function proofOfRound({ proven, round }: Deploy): Deploy["proven"] {
  const plan = round?.planned.plan;
  return proven?.files === plan?.files && proven?.from === (plan?.live?.commit ?? null) ? proven : undefined;
}
