import type { LoadedApp, World } from "../../cloudflare/sandbox/types.ts";
import type { Step, StepOf, Verb } from "../../domain/scenario.ts";
import { verbOf } from "../../domain/verbs.ts";
import { durationMs } from "../../rules/scenario/templates.ts";
import { cronTrigger } from "../../rules/scenario/verbs/cron.ts";
import type { Tabs } from "../browser/tabs.ts";
import { runAssert } from "./assert-steps.ts";
import { runRequests } from "./http-steps.ts";
import { checkCalls, checkLogs, checkStore } from "./inspect-steps.ts";
import type { Sockets } from "./socket-steps.ts";
import type { ScenarioState } from "./state.ts";

/** What a step acts on. */
export type StepContext = { state: ScenarioState; sockets: Sockets; tabs: Tabs; upgradeTo: LoadedApp | undefined };

/** Throws `ScenarioFailed` when the app does not do what the step says. */
type VerbRunner<Subject> = { run(step: Subject, context: StepContext): Promise<void> | void };

async function afterSettling(state: ScenarioState, work: (world: World) => Promise<void>): Promise<void> {
  await state.settle();
  await state.drive(work);
}

async function restart({ state, sockets }: StepContext, next?: LoadedApp): Promise<void> {
  await afterSettling(state, (world) => (next ? world.upgrade(next) : world.restart()));
  sockets.dropAll();
}

const VERB_RUNNERS: { [Name in Verb]: VerbRunner<StepOf<Name>> } = {
  http: { run: (step, { state }) => runRequests(state, step) },
  parallel: { run: (step, { state }) => runRequests(state, step) },
  advance: { run: ({ advance }, { state }) => afterSettling(state, (world) => world.advance(durationMs(advance))) },
  cron: {
    async run({ cron }, { state }) {
      await afterSettling(state, (world) => world.cron(cronTrigger(state.setting.blueprint, cron)?.schedule ?? cron));
      await state.settle();
    },
  },
  settle: { run: (_, { state }) => state.settle() },
  calls: { run: (step, { state }) => checkCalls(state, step) },
  ws: { run: (step, { sockets }) => sockets.run(step) },
  browser: { run: (step, { tabs }) => tabs.run(step) },
  store: { run: (step, { state }) => checkStore(state, step) },
  logs: { run: (step, { state }) => checkLogs(state, step) },
  assert: { run: (step, { state }) => runAssert(state, step) },
  copyActor: {
    run(step, { state }) {
      const [from, to] = [state.actor(step.copyActor), state.actor(step.to)];
      to.headers = from.headers;
      to.jar.replace(from.jar.live());
    },
  },
  restart: { run: (_, context) => restart(context) },
  upgrade: { run: (_, context) => restart(context, context.upgradeTo) },
};

export async function runStep(step: Step, context: StepContext): Promise<void> {
  const runner: VerbRunner<Step> = VERB_RUNNERS[verbOf(step)];
  await runner.run(step, context);
}
