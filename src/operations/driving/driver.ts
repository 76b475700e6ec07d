// The background process that `detach` starts. It calls one operation and tells its parent which run that is.
import { once } from "node:events";
import { FactoryError, faultOf } from "../../domain/errors.ts";
import type { Observer } from "../define.ts";
import { type InputOf, type OperationName, runOperation } from "../table.ts";
import type { RunView } from "../views/run-view.ts";
import type { DriverReply, DriverRequest } from "./detach.ts";

let replied = false;
function reply(message: DriverReply): void {
  // The callback takes the error of a parent that has gone. The run goes on without it.
  if (!replied) process.send?.(message, undefined, undefined, () => {});
  replied = true;
}

const observer: Observer = {
  driving(journal) {
    reply({ runId: journal.id, driving: true });
  },
};

const interrupt = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interrupt.abort());

const [{ operation, input, settings }] = (await once(process, "message")) as [DriverRequest];
try {
  const context = { settings, signal: interrupt.signal, observer };
  const result = await runOperation(operation as OperationName, input as InputOf<OperationName>, context);
  reply({ runId: (result as RunView).id, driving: false });
} catch (error) {
  reply({ kind: error instanceof FactoryError ? error.kind : "failed", fault: faultOf(error) });
  console.error(error);
  process.exitCode = 1;
}
