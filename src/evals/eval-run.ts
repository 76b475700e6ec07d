import { join } from "node:path";
import { FactoryError } from "../domain/errors.ts";
import { closingOnError, type Journal, type RunRecord } from "../domain/journal.ts";
import { type Settings, withModel } from "../domain/settings.ts";
import { DEFAULT_CAPS, modelsFor } from "../models/spec.ts";
import { createRun, openJournal, readRun } from "../store/runs/runs.ts";
import { reopenRun, type Steering } from "../workflows/engine/steer.ts";

type Caps = Pick<Steering, "maxCostUsd" | "maxTokens">;

export function readEvalRun(settings: Settings, id: string): RunRecord {
  const record = readRun(settings, id);
  if (record.run.started.kind === "eval") return record;
  throw new FactoryError("input", {
    code: "not_an_eval",
    message: `Run ${record.id} is a ${record.run.started.kind}, not an eval.`,
    hint: `Go on with it by \`workerwright resume ${record.id}\`.`,
  });
}

/** The log that keeps a judge's answers. Those of a resumed run are used again, and not paid for again. */
export function openEvalRun(
  settings: Settings,
  model: string,
  { maxCostUsd, maxTokens, resume }: Caps & { resume?: string | undefined },
): Journal {
  if (resume !== undefined) {
    const journal = openJournal(settings, resume);
    closingOnError(journal, () => reopenRun(journal, settings, { maxCostUsd, maxTokens }));
    return journal;
  }
  return createRun(settings, {
    kind: "eval",
    app: "eval",
    appDir: join(settings.home, "evals"),
    seed: "eval",
    settings: {
      models: modelsFor(withModel(settings, model)),
      maxCostUsd: maxCostUsd ?? DEFAULT_CAPS.maxCostUsd,
      maxTokens: maxTokens ?? DEFAULT_CAPS.maxTokens,
      planOnly: false,
      browser: false,
    },
  });
}
