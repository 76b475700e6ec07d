import type { Finding } from "../../domain/finding.ts";
import type { Plan, Question } from "../../domain/plan.ts";
import type { Sentence } from "../../domain/vision.ts";
import { changedRequirements, checkStableIds } from "./changes.ts";
import { taskCycles } from "./task-graph.ts";

const MAX_TASKS = 12;

/** The log gives these names to the factory's own work. */
const RESERVED_TASK_ID = /^(plan|blueprint|scenarios)$|^(repair|review|sabotage|exemplar)-/;

/** Every reason to send a plan back. `previous` is the plan of the app that this one changes. */
export function checkPlan(plan: Plan, sentences: Sentence[], previous?: Plan): Finding[] {
  return [
    ...idsAreUnique(plan),
    ...sentencesAreAccountedFor(plan, sentences),
    ...requirementsExist(plan),
    ...requirementsHaveTasks(plan, previous),
    ...tasksAreSound(plan),
    ...plan.questions.flatMap(checkQuestion),
    ...(previous ? checkStableIds(plan, previous) : firstBuildIsSound(plan)),
  ];
}

function idsAreUnique({ requirements, tasks, questions }: Plan): Finding[] {
  const ids = [...requirements, ...tasks, ...questions].map(({ id }) => id);
  return [...new Set(ids.filter((id, index) => ids.indexOf(id) !== index))].map(
    (id): Finding => ({
      code: "duplicate_id",
      message: `The id ${id} is used more than once.`,
      hint: "Give each requirement, task and question an id of its own.",
    }),
  );
}

function sentencesAreAccountedFor(plan: Plan, sentences: Sentence[]): Finding[] {
  const citing = [...plan.requirements, ...plan.setAside, ...plan.assumptions, ...plan.questions, ...plan.dataLoss];
  const cited = new Set(citing.flatMap((entry) => entry.sentences));
  const known = new Set(sentences.map(({ id }) => id));
  return [
    ...[...cited]
      .filter((id) => !known.has(id))
      .map(
        (id): Finding => ({
          code: "unknown_sentence",
          message: `The plan cites ${id}, which is not a sentence of the vision as it now stands.`,
          hint: "Cite only the sentence ids that you were given.",
        }),
      ),
    ...sentences
      .filter(({ id }) => !cited.has(id))
      .map(
        ({ id, text }): Finding => ({
          code: "sentence_unaccounted",
          message: `Nothing accounts for ${id}: "${text}"`,
          hint: "Cite it in a requirement, an assumption or a question, or list it in setAside with the reason.",
        }),
      ),
  ];
}

function requirementsExist({ requirements, tasks, questions }: Plan): Finding[] {
  const known = new Set(requirements.map(({ id }) => id));
  const uses = [
    ...tasks.map((task) => ({ by: `Task ${task.id}`, ids: task.requirements })),
    ...questions.map((question) => ({ by: `Question ${question.id}`, ids: question.blocks })),
  ];
  return uses.flatMap(({ by, ids }) =>
    ids
      .filter((id) => !known.has(id))
      .map(
        (id): Finding => ({
          code: "unknown_requirement",
          message: `${by} names ${id}, which is not among the requirements.`,
          hint: `Add ${id} to requirements, or stop naming it. A task that only removes something may list none.`,
        }),
      ),
  );
}

function requirementsHaveTasks(plan: Plan, previous?: Plan): Finding[] {
  // An answer reopens the plan, so a requirement that waits for one can get its task then.
  const placed = new Set([
    ...plan.tasks.flatMap((task) => task.requirements),
    ...plan.questions.flatMap((question) => question.blocks),
  ]);
  return changedRequirements(plan, previous)
    .filter(({ id, proof }) => proof !== "manual" && !placed.has(id))
    .map(
      ({ id }): Finding => ({
        code: "requirement_without_task",
        message: `No task delivers ${id}${previous ? ", which is new or reworded" : ""}.`,
        hint: `Add ${id} to the task that builds it.${previous ? " If it has not changed, keep its earlier text." : ""}`,
        requirements: [id],
      }),
    );
}

function tasksAreSound(plan: Plan): Finding[] {
  const ids = plan.tasks.map(({ id }) => id);
  const findings: Finding[] = [];
  if (ids.length > MAX_TASKS) {
    findings.push({
      code: "too_many_tasks",
      message: `The plan has ${ids.length} tasks; the limit is ${MAX_TASKS}.`,
      hint: "Join tasks of the same role. A small app needs two or three.",
    });
  }
  for (const task of plan.tasks) {
    if (RESERVED_TASK_ID.test(task.id)) {
      findings.push({
        code: "reserved_task_id",
        message: `The task id ${task.id} is reserved.`,
        hint: "Rename it: not plan, blueprint or scenarios, and not starting repair-, review-, sabotage- or exemplar-.",
      });
    }
    for (const id of task.dependsOn.filter((id) => !ids.includes(id))) {
      findings.push({
        code: "unknown_dependency",
        message: `Task ${task.id} depends on ${id}, but this plan has no such task.`,
        hint: `Drop that dependency, or name one of: ${ids.join(", ")}.`,
      });
    }
  }
  for (const cycle of taskCycles(plan)) {
    findings.push({
      code: "dependency_cycle",
      message: `These tasks wait for each other: ${cycle.join(" -> ")}.`,
      hint: "Remove one of these dependencies, or join the tasks.",
    });
  }
  return findings;
}

/** What makes a question worth stopping a build for. */
export function checkQuestion(question: Question): Finding[] {
  const lacks = [
    new Set(question.options.map((option) => option.toLowerCase())).size < 2 && "two or more different options",
    question.sentences.length === 0 && "the sentences that raise it",
    question.blocks.length === 0 && "the requirements that it blocks",
    question.whyNoDefault.trim() === "" && "the reason why no default is safe",
  ].filter((lack) => lack !== false);
  if (lacks.length === 0) return [];
  return [
    {
      code: "question_not_blocking",
      message: `Question ${question.id} lacks ${lacks.join("; ")}.`,
      hint: "Add what it lacks. If any choice would be safe, make it and record an assumption instead.",
    },
  ];
}

function firstBuildIsSound({ tasks, questions, dataLoss }: Plan): Finding[] {
  const findings: Finding[] = tasks
    .filter((task) => task.requirements.length === 0 && !tasks.some((other) => other.dependsOn.includes(task.id)))
    .map(
      (task): Finding => ({
        code: "task_without_purpose",
        message: `Task ${task.id} delivers no requirement, and no task depends on it.`,
        hint: "List the requirements that it delivers, or remove it. Testing and deployment need no task.",
      }),
    );
  if (tasks.length === 0 && questions.length === 0) {
    findings.push({ code: "no_tasks", message: "The plan builds nothing.", hint: "Add at least one task." });
  }
  if (dataLoss.length > 0) {
    findings.push({
      code: "data_loss_in_new_app",
      message: "dataLoss is for data that an earlier version holds, and this app is new.",
      hint: "Leave dataLoss empty. Deleting as a feature is an ordinary requirement.",
    });
  }
  return findings;
}
