import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { createConverse } from "../../src/agents/converse.ts";
import { createJudge, type Judge } from "../../src/agents/judge.ts";
import { agentTool, type Conversation, type Ending } from "../../src/agents/types.ts";
import type { EventOf, RunEvent, RunSettings } from "../../src/domain/events.ts";
import type { Journal } from "../../src/domain/journal.ts";
import type { Settings } from "../../src/domain/settings.ts";
import { DEFAULT_CAPS, modelsFor } from "../../src/models/spec.ts";
import { createRun, openJournal } from "../../src/store/runs/runs.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { type Script, type ScriptedModel, startScriptedModel } from "./scripted-model.ts";

export type ModelRun = {
  settings: Settings;
  journal: Journal;
  controller: AbortController;
  /** What the `save` tool was given. */
  saved: unknown[];
  /** An engineer's conversation with two tools: `save` and `finish`. */
  talk(conversation?: Partial<Conversation>): Promise<Ending>;
  events<Type extends RunEvent["type"]>(type: Type): EventOf<Type>[];
  /** The same run in a new driver. */
  resume(changes?: Partial<RunSettings> & { model?: string }): ModelRun;
};

export function scratchFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-models-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A run with a real log, in a folder that is removed after the test. `env` is its whole environment. */
export function startModelRun(
  env: Record<string, string>,
  caps: Partial<RunSettings> = {},
  cwd = scratchFolder(),
): ModelRun {
  const settings = loadSettings({}, cwd, env);
  const journal = createRun(settings, {
    kind: "build",
    app: "recipes",
    appDir: join(settings.out, "recipes"),
    seed: "seed-1",
    settings: { ...DEFAULT_CAPS, models: modelsFor(settings), planOnly: false, browser: false, ...caps },
  });
  return drive(settings, journal);
}

export async function startScriptedRun(
  script: Script,
  env: Record<string, string> = {},
  caps: Partial<RunSettings> = {},
): Promise<ModelRun & { model: ScriptedModel }> {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  return { ...startModelRun({ ...model.env, ...env }, caps), model };
}

export const judgeOf = ({ journal, settings, controller }: ModelRun): Judge =>
  createJudge({ journal, settings, converse: createConverse({ journal, settings, signal: controller.signal }) });

function drive(settings: Settings, journal: Journal): ModelRun {
  const controller = new AbortController();
  onTestFinished(() => {
    controller.abort();
    journal.close();
  });
  const converse = createConverse({ journal, settings, signal: controller.signal });
  const saved: unknown[] = [];
  const save = agentTool({
    name: "save",
    description: "Saves a file.",
    input: z.object({
      path: z.string(),
      content: z.string(),
      tags: z.array(z.string()).optional(),
      extra: z.record(z.string(), z.unknown()).optional(),
    }),
    run(input) {
      saved.push(input);
      return { verdict: "ok", text: `Saved ${input.path}.` };
    },
  });
  const finish = agentTool({
    name: "finish",
    description: "Ends the task.",
    input: z.object({}),
    run: () => ({ verdict: "ok", text: "Done.", done: true }),
  });
  return {
    settings,
    journal,
    controller,
    saved,
    talk: (conversation) =>
      converse({
        role: "engineer",
        task: "api",
        attempt: 1,
        instructions: "You write files.",
        prompt: "Write the recipe list.",
        tools: [save, finish],
        maxSteps: 8,
        verdict: "first",
        ...conversation,
      }),
    events: <Type extends RunEvent["type"]>(type: Type) =>
      journal.events.filter((event): event is EventOf<Type> => event.type === type),
    resume({ model, ...changes } = {}) {
      journal.close();
      const reopened = openJournal(settings, journal.id);
      const models = model
        ? modelsFor(loadSettings({ model }, settings.cwd, settings.env))
        : journal.run.settings.models;
      reopened.append({
        type: "run.resumed",
        refill: false,
        settings: { ...journal.run.settings, models, ...changes },
      });
      return drive(settings, reopened);
    },
  };
}
