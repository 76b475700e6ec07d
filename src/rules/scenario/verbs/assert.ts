import type { StepOf } from "../../../domain/scenario.ts";
import type { Walk } from "../request-gates.ts";
import { namesIn } from "../templates.ts";
import { checkValue } from "../value-gates.ts";

export function checkAssert({ assert, of, expect }: StepOf<"assert">, walk: Walk): void {
  checkValue(of, walk);
  checkValue(expect, walk, "matcher");
  if (!namesIn(JSON.stringify(of)).some((name) => walk.variables.has(name.split(/[.:]/)[0] ?? ""))) {
    walk.report("no_expectation", "it computes over nothing that the app said.", "Give it values that were saved.");
  }
  if (namesIn(assert).some((name) => walk.variables.has(name))) {
    walk.report("bad_step", "templates are not filled inside a function.", "Pass the value as an argument.");
  }
}
