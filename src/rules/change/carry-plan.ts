import type { Sorted } from "../../domain/change.ts";
import type { Plan, Requirement, Task } from "../../domain/plan.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Sentence, Vision } from "../../domain/vision.ts";
import { roleFor } from "../work/repair.ts";
import { sentenceChanges } from "./vision-edit.ts";

/** For each sentence that is gone, the new ones that stand in its place, between the same neighbours. */
export function successorsOf(before: Vision, after: Vision): Map<string, Sentence[]> {
  const { added, gone } = sentenceChanges(before, after);
  const placeOf = (sentence: Sentence, { sentences }: Vision, changed: Sentence[]): string | undefined =>
    sentences.slice(0, sentences.indexOf(sentence)).findLast((earlier) => !changed.includes(earlier))?.id;
  return new Map(
    gone.map((old) => [old.id, added.filter((now) => placeOf(now, after, added) === placeOf(old, before, gone))]),
  );
}

type Citing = { sentences: string[] };

/** The plan's lesser entries, citing only what `cite` leaves. One that has lost all its sentences goes with them. */
export function recited(plan: Plan, cite: (ids: string[]) => string[]): Plan {
  const entries = <Entry extends Citing>(all: Entry[]): Entry[] =>
    all.flatMap((entry) => {
      const sentences = cite(entry.sentences);
      return sentences.length > 0 || entry.sentences.length === 0 ? [{ ...entry, sentences }] : [];
    });
  return {
    ...plan,
    setAside: entries(plan.setAside),
    assumptions: entries(plan.assumptions),
    dataLoss: entries(plan.dataLoss),
  };
}

/** It was made of one sentence by an earlier look, and goes with it, so a plan does not grow with its history. */
const isEcho = ({ proof, text, sentences }: Requirement, gone: Sentence[]): boolean =>
  proof === "manual" && sentences.length === 1 && gone.some((old) => old.id === sentences[0] && old.text === text);

/** The plan of a look or a bug, made with no model: each new sentence is a requirement, and one task does the work. */
export function carryPlan(
  earlier: Pick<AppSpec, "plan" | "vision">,
  vision: Vision,
  { path, summary, files }: Sorted,
): Plan {
  const { added, gone } = sentenceChanges(earlier.vision, vision);
  const successors = successorsOf(earlier.vision, vision);
  const cite = (ids: string[]): string[] => [
    ...new Set(ids.flatMap((id) => successors.get(id)?.map((next) => next.id) ?? id)),
  ];
  const kept = earlier.plan.requirements
    .filter((requirement) => !isEcho(requirement, gone))
    .map((requirement) => ({ ...requirement, sentences: cite(requirement.sentences) }))
    .filter(({ sentences }) => sentences.length > 0);
  const highest = Math.max(...earlier.plan.requirements.map(({ id }) => Number(id.slice(1))));
  const fresh = added.map(
    ({ id, text }, index): Requirement => ({
      id: `R${highest + index + 1}`,
      text,
      sentences: [id],
      proof: path === "bug" ? "scenario" : "manual",
    }),
  );
  const task: Task = {
    id: path,
    role: path === "look" ? "designer" : roleFor(files[0] ?? ""),
    goal: summary,
    requirements: fresh.map(({ id }) => id),
    dependsOn: [],
  };
  return { ...recited(earlier.plan, cite), requirements: [...kept, ...fresh], questions: [], tasks: [task] };
}
