import type { StorageDump } from "../../cloudflare/sandbox/types.ts";
import type { Json, StepOf } from "../../domain/scenario.ts";
import { findMismatch, type Mismatch, show } from "../../rules/scenario/matchers.ts";
import { roundsOf } from "../../rules/scenario/steps.ts";
import { isRecord } from "../../rules/scenario/templates.ts";
import { keyedStores } from "../../rules/storage-loss.ts";
import { asHeaderMatchers, captureFrom } from "./expectations.ts";
import { mismatchFailure } from "./failure.ts";
import type { ScenarioState } from "./state.ts";

function refuse(mismatch: Mismatch | undefined): void {
  if (mismatch) throw mismatchFailure(mismatch);
}

/** Makes header names lower case in a matcher for calls, however deep the operators go. */
function withPlainHeaders(matcher: Json): Json {
  if (Array.isArray(matcher)) return matcher.map(withPlainHeaders);
  if (!isRecord(matcher)) return matcher;
  return Object.fromEntries(
    Object.entries(matcher).map(([key, value]) => {
      if (key === "headers" && isRecord(value)) return [key, asHeaderMatchers(value)];
      return [key, key.startsWith("$") ? withPlainHeaders(value) : value];
    }),
  );
}

export async function checkCalls(state: ScenarioState, step: StepOf<"calls">): Promise<void> {
  await state.settle();
  for (const round of roundsOf(step)) checkRound(state, round);
}

/** Checks the calls that fit `where`, and saves from the latest of them. */
function checkRound(state: ScenarioState, step: StepOf<"calls">): void {
  const all = state.setting.mocks.callsTo(step.calls);
  const scope = { ...state.scope(), bodies: new Map(all.map(({ view, bytes }) => [view, bytes])) };
  const where = withPlainHeaders(step.where ?? {});
  const calls = all.map(({ view }) => view).filter((view) => !findMismatch(where, view, scope, "where"));
  const counted = `${all.length} calls in all${step.where ? `, of which ${calls.length} fit ${show(where)}` : ""}`;
  for (const [name, from] of Object.entries(step.save ?? {})) {
    const value = captureFrom(calls.at(-1), from, scope);
    const actual = `nothing (${counted}). The latest: ${show(calls.at(-1) ?? all.at(-1)?.view ?? null)}`;
    if (value === undefined) throw mismatchFailure({ path: `save.${name}`, expected: show(from), actual });
    state.variables.set(name, value);
  }
  if (step.expect === undefined) return;
  const mismatch = findMismatch(withPlainHeaders(step.expect), calls, scope, `calls.${step.calls}`);
  refuse(mismatch && { ...mismatch, actual: `${mismatch.actual} (${counted})` });
}

/** Rows, keys, objects or Durable Objects. */
function recordsIn(dump: StorageDump, { store, table }: StepOf<"store">): unknown[] {
  const chosen = <Content>(bindings: Record<string, Content>): Content[] =>
    Object.entries(bindings).flatMap(([name, content]) => (store === "all" || store === name ? [content] : []));
  const rows = chosen(dump.d1)
    .flatMap((tables) => Object.entries(tables))
    .filter(([name]) => (table ? name === table : !/^(d1_migrations|_cf_|sqlite_)/.test(name)))
    .flatMap(([, content]) => content.rows);
  const keyed = chosen(keyedStores({ ...dump, r2: {} })).flatMap((content) => Object.entries(content));
  const objects = chosen(dump.r2).flatMap((bucket) => Object.entries(bucket).map(([key, { text }]) => [key, text]));
  return [...rows, ...keyed, ...objects];
}

const textsIn = (value: unknown): string[] =>
  typeof value === "object" && value !== null ? Object.entries(value).flat().flatMap(textsIn) : [String(value)];

export async function checkStore(state: ScenarioState, step: StepOf<"store">): Promise<void> {
  await state.settle();
  const records = recordsIn(await state.drive((world) => world.dump()), step);
  const actual = { count: records.length, text: records.flatMap(textsIn).join("\n") };
  refuse(findMismatch(step.expect as Json, actual, state.scope(), `store.${step.table ?? step.store}`));
}

export async function checkLogs(state: ScenarioState, step: StepOf<"logs">): Promise<void> {
  await state.settle();
  const lines = await state.drive((world) => world.logs());
  refuse(findMismatch(step.expect, lines.map(({ text }) => text).join("\n"), state.scope(), "logs"));
}
