import type { FaultKind } from "../../domain/errors.ts";
import type { RunStatus } from "../../domain/events.ts";

/** 130 is what a shell expects of a program stopped with Ctrl-C. */
export const EXIT = { done: 0, failed: 1, input: 2, waiting: 3, unavailable: 4, interrupted: 130 } as const;

export const EXIT_FOR_FAULT: Record<FaultKind, number> = {
  input: EXIT.input,
  failed: EXIT.failed,
  unavailable: EXIT.unavailable,
};

/** For commands that drive a run. Those that only read one exit 0 whatever its status. */
export const EXIT_FOR_STATUS: Record<RunStatus, number> = {
  running: EXIT.done,
  planned: EXIT.done,
  ready: EXIT.done,
  deployed: EXIT.done,
  done: EXIT.done,
  needs_answer: EXIT.waiting,
  needs_approval: EXIT.waiting,
  stuck: EXIT.failed,
  rejected: EXIT.failed,
  cancelled: EXIT.failed,
  unavailable: EXIT.unavailable,
  interrupted: EXIT.interrupted,
};
