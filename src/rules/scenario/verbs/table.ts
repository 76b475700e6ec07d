import type { Step, StepOf, Verb } from "../../../domain/scenario.ts";
import { verbOf } from "../../../domain/verbs.ts";
import { requestsOf } from "../steps.ts";
import { checkValue } from "../value-gates.ts";
import { checkAssert } from "./assert.ts";
import { checkBrowser } from "./browser.ts";
import { checkCalls } from "./calls.ts";
import { checkCron } from "./cron.ts";
import { checkRequests } from "./http.ts";
import { checkStore } from "./store.ts";
import { checkActor, type StepWalk } from "./walk.ts";
import { checkSocket } from "./ws.ts";

/** What of the app a step reaches. `background` is its queue messages and alarms, which no step names. */
export type Reach = { routes?: string[]; pages?: string[]; schedules?: string[]; background?: boolean };

type VerbRule<Subject> = {
  /** Reports what is wrong with the step, and adds what it defines to the walk. */
  check(step: Subject, walk: StepWalk): void;
  reach(step: Subject): Reach;
};

const schemaIsEnough = (): void => {};
const closeSockets = (_: Step, walk: StepWalk): void => walk.sockets.clear();
const nothing = (): Reach => ({});
const background = (): Reach => ({ background: true });
const routesOf = (step: Step): string[] => requestsOf(step).map(({ route }) => route);

const VERB_RULES: { [Name in Verb]: VerbRule<StepOf<Name>> } = {
  http: { check: checkRequests, reach: (step) => ({ routes: routesOf(step), background: Boolean(step.within) }) },
  parallel: { check: checkRequests, reach: (step) => ({ routes: routesOf(step) }) },
  advance: { check: schemaIsEnough, reach: background },
  cron: { check: checkCron, reach: ({ cron }) => ({ schedules: [cron] }) },
  settle: { check: schemaIsEnough, reach: background },
  calls: { check: checkCalls, reach: background },
  ws: {
    check: checkSocket,
    reach: ({ route, within }) => ({ routes: route ? [route] : [], background: Boolean(within) }),
  },
  browser: { check: checkBrowser, reach: ({ pages }) => ({ pages }) },
  store: { check: checkStore, reach: background },
  logs: { check: ({ expect }, walk) => checkValue(expect, walk, "matcher"), reach: background },
  assert: { check: checkAssert, reach: nothing },
  copyActor: {
    check({ copyActor, to }, walk) {
      checkActor(copyActor, walk);
      walk.actors.add(to);
    },
    reach: nothing,
  },
  restart: { check: closeSockets, reach: nothing },
  upgrade: { check: closeSockets, reach: nothing },
};

const ruleOf = (step: Step): VerbRule<Step> => VERB_RULES[verbOf(step)];

export const checkStep = (step: Step, walk: StepWalk): void => ruleOf(step).check(step, walk);

export const reachOf = (step: Step): Reach => ruleOf(step).reach(step);
