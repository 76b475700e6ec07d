import type { RequestSpec, StepOf } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { type Mismatch, show } from "../../rules/scenario/matchers.ts";
import { declaredStatuses } from "../../rules/scenario/statuses.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import { durationMs, type Scope } from "../../rules/scenario/templates.ts";
import { capture, describeResponse, responseMismatch, tallyMismatch } from "./expectations.ts";
import { mismatchFailure, ScenarioFailed } from "./failure.ts";
import { describeRequest, type FullResponse, type ResolvedRequest, resolveRequest } from "./request.ts";
import type { ScenarioState } from "./state.ts";

type Answered = { spec: RequestSpec; request: ResolvedRequest; response: FullResponse; scope: Scope };

const POLLS = 4;

export const resolveOn = (state: ScenarioState, spec: RequestSpec, scope: Scope = state.scope()): ResolvedRequest =>
  resolveRequest(spec, scope, (actor, path) => state.identity(actor, path));

async function ask(state: ScenarioState, spec: RequestSpec, scope: Scope, company = 1): Promise<Answered> {
  const request = resolveOn(state, spec, scope);
  return { spec, request, scope, response: await state.send(request, company) };
}

/** Saves and keeps what a request asks for. Returns the first value that the response lacks. */
export function remember(state: ScenarioState, spec: RequestSpec, response: FullResponse): Mismatch | undefined {
  if (spec.keep) state.kept.set(spec.keep, response);
  const missing = Object.entries(spec.save ?? {}).filter(([name, from]) => {
    const value = capture(from, response, state.scope());
    if (value !== undefined) state.variables.set(name, value);
    return value === undefined;
  });
  return missing.map(([name, from]) => ({ path: `save.${name}`, expected: show(from), actual: "nothing" }))[0];
}

function refuseUndeclared({ blueprint }: ScenarioState, { request, response }: Answered): void {
  const route = blueprint?.routes.find(({ id }) => id === request.route);
  const declared = blueprint && route ? declaredStatuses(route, blueprint) : undefined;
  if (declared ? declared.includes(response.status) : !blueprint || response.status < 500) return;
  throw new ScenarioFailed({
    code: "undeclared_status",
    summary: `Route ${request.route} answered ${response.status}, which the blueprint does not declare.`,
    request: describeRequest(request),
    expected: declared ? `one of ${declared.join(", ")}` : "a status below 500",
    actual: describeResponse(response),
  });
}

function check(state: ScenarioState, answered: Answered, isTallied: boolean): void {
  const { spec, request, response, scope } = answered;
  refuseUndeclared(state, answered);
  const unsaved = remember(state, { ...spec, keep: undefined }, response);
  const mismatch =
    responseMismatch(spec.expect ?? {}, response, scope, state.kept) ?? (isTallied ? undefined : unsaved);
  if (mismatch) {
    const actual = `${mismatch.actual}\nThe whole answer: ${describeResponse(response)}`;
    throw mismatchFailure({ ...mismatch, actual }, describeRequest(request));
  }
  if (spec.keep) state.kept.set(spec.keep, response);
}

/** Waits on the world's clock, not the real one, so that a long `within` costs no more than a short one. */
async function poll(state: ScenarioState, spec: RequestSpec, withinMs: number): Promise<void> {
  for (let round = 0; ; round++) {
    await state.settle();
    const answered = await ask(state, spec, state.scope());
    try {
      return check(state, answered, false);
    } catch (error) {
      const mayChange = error instanceof ScenarioFailed && error.failure.code === "expectation_failed";
      if (!mayChange || round === POLLS) throw error;
    }
    await state.drive((world) => world.advance(Math.ceil(withinMs / POLLS)));
    await state.setting.transport.pause(50);
  }
}

export async function runRequests(state: ScenarioState, step: StepOf<"http" | "parallel">): Promise<void> {
  const specs = requestsOf(step);
  const tally = step.expect?.tally;
  const answers: Answered[] = [];
  if (isStep(step, "parallel") || step.together) {
    const scope = state.scope();
    const askAll = (): Promise<Answered[]> => Promise.all(specs.map((spec) => ask(state, spec, scope, specs.length)));
    answers.push(...(await state.setting.world.withSlowStorage(askAll)));
    for (const answered of answers) check(state, answered, tally !== undefined);
  } else if (step.within) {
    for (const spec of specs) await poll(state, spec, durationMs(step.within));
  } else {
    for (const spec of specs) {
      const answered = await ask(state, spec, state.scope());
      check(state, answered, tally !== undefined);
      answers.push(answered);
    }
  }
  const [first] = answers;
  if (!tally || !first) return;
  const responses = answers.map(({ response }) => response);
  const mismatch = tallyMismatch(tally, responses, first.scope, state.kept);
  if (mismatch)
    throw mismatchFailure(mismatch, `${answers.length} requests, the first: ${describeRequest(first.request)}`);
}
