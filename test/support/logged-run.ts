import { join } from "node:path";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import type { EventOf, RunSettings } from "../../src/domain/events.ts";
import type { Journal } from "../../src/domain/journal.ts";
import { type Plan, planSchema } from "../../src/domain/plan.ts";
import type { Proof, ScenarioResult } from "../../src/domain/proof.ts";
import type { Settings } from "../../src/domain/settings.ts";
import { ROLES, type Role } from "../../src/domain/turn.ts";
import { createRun } from "../../src/store/runs/runs.ts";
import { WALL_VISION, wallBlueprint, wallPlan, wallScenarios } from "./wall-app.ts";

export const loggedPlan = planSchema.parse(wallPlan);

/** A run of the wall whose log a test writes itself, through the real store. The caller closes it. */
export function beginLog(settings: Settings, { model = "relay", previous = undefined as object | undefined } = {}) {
  const models = Object.fromEntries(ROLES.map((role) => [role, model])) as RunSettings["models"];
  const journal = createRun(settings, {
    kind: "build",
    app: "wall",
    appDir: join(settings.out, "wall"),
    seed: "seed",
    settings: { models, maxCostUsd: 20, maxTokens: 5_000_000, planOnly: false, browser: true },
  });
  const sentences = WALL_VISION.trim()
    .split("\n")
    .map((text, index) => ({ id: `S${index + 1}`, text }));
  const vision = { path: "wall.md", text: WALL_VISION, specs: [], policy: "", digest: "d", sentences, lastSentence: 4 };
  journal.append({
    type: "vision.read",
    vision: journal.putJson(vision),
    digest: "d",
    ...(previous && { previous: journal.putJson(previous) }),
  });
  return journal;
}

export function logDesign(journal: Journal, plan: Plan = loggedPlan): void {
  journal.append({ type: "plan.accepted", plan });
  journal.append({ type: "blueprint.accepted", blueprint: blueprintSchema.parse(wallBlueprint) });
  const scenarios = wallScenarios.map((scenario) => ({ kind: "test", covers: [], ...scenario }));
  journal.append({
    type: "scenarios.frozen",
    scenarios: journal.putJson(scenarios),
    ids: scenarios.map(({ id }) => id),
    hidden: ["counts"],
    changed: [],
    retired: [],
  });
}

export function logAttempt(journal: Journal, task: string, attempt = 1): void {
  const place = { task, attempt, role: "engineer" } as const;
  journal.append({ type: "attempt.started", ...place, diagnosis: "first", tools: [], owns: [], limit: 3 });
}

export function logTurn(journal: Journal, role: Role, task: string, answeredBy?: { agent?: string }): string {
  const key = `${role}/${task}/1/1`;
  const place = { key, role, task, attempt: 1, model: journal.run.settings.models[role] };
  const turn = {
    key,
    role,
    instructions: "Build it well.",
    messages: [{ role: "user", text: "Pin a message." }],
    tools: [{ name: "finish", description: "Hand in.", inputSchema: { type: "object" } }],
  };
  journal.append({ type: "turn.asked", ...place, turn: journal.putJson(turn), chars: 1200 });
  if (!answeredBy) return key;
  const usage = { inputTokens: 300, outputTokens: 50, cachedTokens: 0, costUsd: null, estimated: true };
  const answer = journal.putJson({ text: "Done." });
  journal.append({ type: "turn.answered", ...place, ...answeredBy, answer, verdicts: "v", usage, ms: 1 });
  return key;
}

/** Every scenario passes, except where `results` says otherwise. */
export function logRelease(
  journal: Journal,
  results: Record<string, ScenarioResult["status"]> = {},
  more: Partial<Proof> & Partial<Pick<EventOf<"release.checked">, "trajectory">> = {},
): void {
  const { trajectory = [], ...rest } = more;
  const scenarios = wallScenarios.map(({ id }) => ({ id, status: results[id] ?? "passed" }));
  const proof: Proof = {
    findings: [],
    scenarios: scenarios.map((result) => ({ ...result, exchanges: [], screenshots: [] })),
    probes: [],
    notes: [],
    ...rest,
  };
  const round = journal.run.releases.length + 1;
  const { findings } = proof;
  journal.append({
    type: "release.checked",
    round,
    digest: "r",
    proof: journal.putJson(proof),
    scenarios,
    trajectory,
    findings,
  });
}
