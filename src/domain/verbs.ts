import { type Action, type ActionVerb, actionSchemas, type Step, stepSchemas, type Verb } from "./scenario.ts";

type Having<Union, Key extends string> = Key extends unknown ? Extract<Union, Record<Key, unknown>> : never;

/** The schemas are strict, so whatever they accept has exactly one key that is a verb. */
function keyAmong<Name extends string>(table: Record<Name, unknown>, value: object): Name {
  const name = Object.keys(value).find((key): key is Name => Object.hasOwn(table, key));
  if (name === undefined) throw new TypeError(`${JSON.stringify(value)} has no verb.`);
  return name;
}

export const verbOf = (step: Step): Verb => keyAmong(stepSchemas, step);

export const actionVerbOf = (action: Action): ActionVerb => keyAmong(actionSchemas, action);

export const isStep = <Name extends Verb>(step: Step, ...verbs: Name[]): step is Having<Step, Name> =>
  verbs.some((verb) => verb === verbOf(step));

export const isAction = <Name extends ActionVerb>(action: Action, ...verbs: Name[]): action is Having<Action, Name> =>
  verbs.some((verb) => verb === actionVerbOf(action));

export const stepsOf = <Name extends Verb>(steps: readonly Step[], ...verbs: Name[]): Having<Step, Name>[] =>
  steps.filter((step) => isStep(step, ...verbs));
