import type { z } from "zod";
import { appOperations } from "./apps/operations.ts";
import { ownerOperations } from "./apps/owning.ts";
import { changeOperations } from "./changes/operations.ts";
import { callOperation, type Operation, type OperationContext } from "./define.ts";
import { demoOperations } from "./demo/operations.ts";
import { deployOperations } from "./deploy/operations.ts";
import { doctorOperations } from "./doctor/operations.ts";
import { evalOperations } from "./evals/operations.ts";
import { libraryOperations } from "./libraries/operations.ts";
import { backupOperations } from "./live/backups.ts";
import { inspectingOperations } from "./live/inspecting.ts";
import { appListingOperations } from "./live/listing.ts";
import { cleanOperations } from "./runs/clean.ts";
import { dashboardOperations } from "./runs/dashboard.ts";
import { readingOperations } from "./runs/reading.ts";
import { relayOperations } from "./runs/relay.ts";
import { steeringOperations } from "./runs/steering.ts";
import { sandboxOperations } from "./sandboxes/app-operations.ts";
import { sandboxStateOperations } from "./sandboxes/state-operations.ts";

/** Everything that the factory can be asked to do. Handlers load what is heavy only when they are called. */
export const operations = {
  ...steeringOperations,
  ...changeOperations,
  ...readingOperations,
  ...cleanOperations,
  ...relayOperations,
  ...appOperations,
  ...ownerOperations,
  ...libraryOperations,
  ...sandboxOperations,
  ...sandboxStateOperations,
  ...deployOperations,
  ...appListingOperations,
  ...inspectingOperations,
  ...backupOperations,
  ...demoOperations,
  ...evalOperations,
  ...doctorOperations,
  ...dashboardOperations,
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof operations;
export type InputOf<Name extends OperationName> = z.input<(typeof operations)[Name]["input"]>;
export type OutputOf<Name extends OperationName> = z.output<(typeof operations)[Name]["output"]>;

export function runOperation<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  context: OperationContext,
): Promise<OutputOf<Name>> {
  // TypeScript cannot follow a name to its own operation's types through the index.
  return callOperation(operations[name] as Operation, input, context) as Promise<OutputOf<Name>>;
}
