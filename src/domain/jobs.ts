/** What a piece of work is: a stage's artifact, a task of the plan, or a job that code made beside them. */
export type JobKind =
  | "sort"
  | "plan"
  | "blueprint"
  | "suite"
  | "task"
  | "ruling"
  | "fix"
  | "mend"
  | "repair"
  | "starts"
  | "sabotage"
  | "review";

/** `owner` is the job in whose turn its results apply: itself, or the one that caused it. */
export type JobRef = { id: string; kind: JobKind; owner: string };

const own = (kind: JobKind, id: string): JobRef => ({ id, kind, owner: id });

/** A dot joins a job's id to that of its cause, and no task id can hold one. */
const causedBy = (kind: JobKind, cause: JobRef, attempt: number): JobRef => ({
  id: `${cause.id}.${kind}-${attempt}`,
  kind,
  owner: cause.owner,
});

/** Every job is named here. Recordings find their turns by these ids, so they never change. */
export const jobs = {
  sort: { id: "plan.sort", kind: "sort", owner: "plan" } satisfies JobRef,
  plan: own("plan", "plan"),
  blueprint: own("blueprint", "blueprint"),
  suite: own("suite", "scenarios"),
  task: (id: string) => own("task", id),
  ruling: (cause: JobRef, attempt: number) => causedBy("ruling", cause, attempt),
  fix: (cause: JobRef, attempt: number) => causedBy("fix", cause, attempt),
  mend: (cause: JobRef, attempt: number) => causedBy("mend", cause, attempt),
  repair: (round: number, role: string) => own("repair", `repair-${round}-${role}`),
  walkRepair: (round: number, role: string) => own("repair", `repair-walk-${round}-${role}`),
  starts: (round: number) => own("starts", `repair-${round}-tester`),
  sabotage: (round: number) => own("sabotage", `sabotage-${round}`),
  review: (round: number) => own("review", `review-${round}`),
};

/** The release gate's jobs, which come after every task. */
export const isReleaseJob = ({ kind }: JobRef): boolean => ["repair", "starts", "sabotage", "review"].includes(kind);

/** The owner of whatever an event names as its task: a job, or a judge's turn about one, such as `api.again`. */
export const ownerOf = (task: string): string => task.split(".")[0] ?? task;

/** Release 0.1.0 logged only a job's id. */
export function jobNamed(id: string): JobRef {
  const owner = ownerOf(id);
  if (owner !== id) return { id, kind: /\.fix-\d+$/.test(id) ? "fix" : "ruling", owner };
  const ofRelease = (["repair", "sabotage", "review"] as const).find((kind) => id.startsWith(`${kind}-`));
  return [jobs.plan, jobs.blueprint, jobs.suite].find((job) => job.id === id) ?? own(ofRelease ?? "task", id);
}
