import {
  type Action,
  type ActionOf,
  type ActionVerb,
  DEFAULT_ACTOR,
  type Json,
  type Sight,
  type StepOf,
} from "../../../domain/scenario.ts";
import { actionVerbOf } from "../../../domain/verbs.ts";
import { addVariable, type Walk } from "../request-gates.ts";
import { checkPattern, checkValue } from "../value-gates.ts";
import { requireKnown, type StepWalk } from "./walk.ts";

type ActionRule<Subject> = {
  check(action: Subject, walk: Walk): void;
  /** Whether it holds on an empty page too. Any other action needs something to be there. */
  isIdle?: true;
  /** `requests`: the page may go on to make requests. `rest`: it has reached a state worth auditing. */
  leadsTo?: "requests" | "rest";
};

const checkMatcher = (action: Action, walk: Walk): void => checkValue(action as Json, walk, "matcher");

function checkSight(action: Action, sight: string | Sight, walk: Walk): void {
  checkMatcher(action, walk);
  if (typeof sight !== "string" && !(sight.text ?? sight.role ?? sight.name ?? sight.order)) {
    walk.report("bad_step", "see and notSee need something to look for.", "Give text, role, name or order.");
  }
}

const ACTION_RULES: { [Name in ActionVerb]: ActionRule<ActionOf<Name>> } = {
  goto: { check: checkMatcher, isIdle: true, leadsTo: "requests" },
  fill: { check: (action, walk) => checkValue(action as Json, walk) },
  select: { check: checkMatcher, leadsTo: "requests" },
  check: { check: checkMatcher, leadsTo: "requests" },
  uncheck: { check: checkMatcher, leadsTo: "requests" },
  click: { check: checkMatcher, leadsTo: "requests" },
  upload: {
    check({ upload, file }, walk) {
      checkValue([upload, file.filename], walk);
      checkValue(file.content, walk, "bytes");
    },
    leadsTo: "requests",
  },
  press: { check: checkMatcher, leadsTo: "requests" },
  reload: { check: checkMatcher, isIdle: true, leadsTo: "requests" },
  back: { check: checkMatcher, isIdle: true, leadsTo: "requests" },
  offline: { check: checkMatcher, isIdle: true, leadsTo: "requests" },
  viewport: { check: checkMatcher, isIdle: true },
  clipboard: { check: checkMatcher },
  download: {
    check(action, walk) {
      const { body, ...rest } = action.expect;
      checkValue([action.download, action.in ?? "", rest as Json], walk, "matcher");
      checkValue(body, walk, "bytes");
    },
    leadsTo: "requests",
  },
  see: { check: (action, walk) => checkSight(action, action.see, walk), leadsTo: "rest" },
  notSee: { check: (action, walk) => checkSight(action, action.notSee, walk), isIdle: true },
  url: { check: checkMatcher },
  save: {
    check(action, walk) {
      checkValue([action.from, action.in ?? ""], walk);
      if (action.re) checkPattern(action.re, walk);
      addVariable(action.save, walk);
    },
  },
  storage: {
    check(action, walk) {
      checkMatcher(action, walk);
      if (Object.keys(action.storage).length === 0) walk.report("no_expectation", "it expects nothing.", "Name a key.");
    },
  },
  setStorage: { check: ({ setStorage }, walk) => checkValue(setStorage, walk), isIdle: true },
  loseAnswer: { check: checkMatcher, isIdle: true },
  screenshot: { check: checkMatcher, isIdle: true, leadsTo: "rest" },
};

export const actionRuleOf = (action: Action): ActionRule<Action> => ACTION_RULES[actionVerbOf(action)];

export function checkBrowser(step: StepOf<"browser">, walk: StepWalk): void {
  requireKnown("actor", step.as ?? DEFAULT_ACTOR, walk.actors, walk);
  for (const action of step.browser) actionRuleOf(action).check(action, walk);
  const pages = walk.blueprint?.pages.map(({ id }) => id) ?? step.pages;
  for (const page of step.pages) requireKnown("page", page, pages, walk);
}
