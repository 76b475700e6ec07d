import type { Fault } from "../../domain/errors.ts";
import type { Plan } from "../../domain/plan.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Sentence, Vision } from "../../domain/vision.ts";
import { clip } from "../scenario/matchers.ts";
import { requestsUndone } from "./vision-edit.ts";

const QUOTED_SENTENCES = 3;

const quote = (sentences: Sentence[]): string =>
  sentences
    .slice(0, QUOTED_SENTENCES)
    .map(({ text }) => `"${clip(text, 160)}"`)
    .join(", ") + (sentences.length > QUOTED_SENTENCES ? " and more" : "");

/** Why a person should read this plan before anything is built. `edited` is the vision, where they edited it. */
export function planWarning(previous: AppSpec, plan: Plan, edited: Vision | undefined): Fault | undefined {
  const { requirements } = previous.plan;
  const dropped = requirements.filter((old) => !plan.requirements.some(({ id }) => id === old.id)).length;
  if (dropped * 2 > requirements.length) {
    return {
      code: "drops_most",
      message: `This would drop ${dropped} of the ${requirements.length} requirements of ${previous.app}. Nothing has been changed.`,
      hint: "A vision describes the whole app. To add to it, use `workerwright change`. If you do mean to drop them, resume.",
    };
  }
  const { lost = [], back = [] } = edited ? requestsUndone(previous.vision, edited) : {};
  if (lost.length + back.length === 0) return undefined;
  const how = [lost.length > 0 && `no longer says ${quote(lost)}`, back.length > 0 && `again says ${quote(back)}`];
  return {
    code: "undoes_change",
    message: `This vision would take back an earlier change: it ${how.filter(Boolean).join(", and ")}. Nothing has been changed.`,
    hint: "If your copy is out of date, take what it lacks from spec/vision.md in the app's folder and build again. If you mean it, resume.",
  };
}
