import type { Action, ActionOf, ActionVerb } from "../../domain/scenario.ts";
import { actionVerbOf } from "../../domain/verbs.ts";
import type { ScenarioState } from "../scenario/state.ts";
import { byLabel } from "./finder.ts";
import type { Hands } from "./hands.ts";
import { sizeOf, type Tab } from "./tab.ts";

type ActionContext = { tab: Tab; hands: Hands; state: ScenarioState; photograph(name: string): Promise<void> };

type ActionRunner<Subject> = { run(action: Subject, context: ActionContext): Promise<unknown> };

const ACTION_RUNNERS: { [Name in ActionVerb]: ActionRunner<ActionOf<Name>> } = {
  goto: { run: ({ goto }, { hands }) => hands.goto(goto) },
  fill: { run: (action, { hands }) => hands.fill(action) },
  select: { run: (action, { hands }) => hands.confirming(action.confirm, () => hands.select(action)) },
  check: { run: async (action, { hands }) => (await hands.find(byLabel, action.check, action.in)).check() },
  uncheck: { run: async (action, { hands }) => (await hands.find(byLabel, action.uncheck, action.in)).uncheck() },
  click: { run: (action, { hands }) => hands.confirming(action.confirm, () => hands.click(action)) },
  upload: { run: (action, { hands }) => hands.upload(action) },
  press: { run: (action, { hands }) => hands.confirming(action.confirm, () => hands.press(action)) },
  reload: { run: (_, { tab }) => tab.page.reload() },
  back: { run: (_, { tab }) => tab.goBack() },
  offline: { run: ({ offline }, { tab }) => tab.setOffline(offline) },
  viewport: { run: ({ viewport }, { tab }) => tab.page.setViewportSize(sizeOf(viewport)) },
  clipboard: { run: ({ clipboard }, { hands }) => hands.expect("clipboard", clipboard) },
  download: { run: (action, { hands }) => hands.download(action) },
  see: { run: (action, { hands }) => hands.look(action.see, action.in, true) },
  notSee: { run: (action, { hands }) => hands.look(action.notSee, action.in, false) },
  url: { run: ({ url }, { hands }) => hands.expect("url", url) },
  save: { run: async (action, { hands, state }) => state.variables.set(action.save, await hands.capture(action)) },
  storage: { run: (action, { hands }) => hands.expectStorage(action) },
  setStorage: { run: (action, { hands }) => hands.setStorage(action) },
  loseAnswer: { run: async (_, { tab }) => tab.loseNextAnswer() },
  screenshot: { run: ({ screenshot }, { photograph }) => photograph(screenshot) },
};

export async function runAction(action: Action, context: ActionContext): Promise<void> {
  const runner: ActionRunner<Action> = ACTION_RUNNERS[actionVerbOf(action)];
  await runner.run(action, context);
}
