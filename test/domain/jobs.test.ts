import { expect, test } from "vitest";
import { jobNamed, jobs } from "../../src/domain/jobs.ts";
import type { RunRecord } from "../../src/domain/journal.ts";
import { modeOf } from "../../src/domain/mode.ts";

const api = jobs.task("api");
const repair = jobs.repair(2, "engineer");

test.each([
  [jobs.plan, "plan", "plan"],
  [jobs.blueprint, "blueprint", "blueprint"],
  [jobs.suite, "scenarios", "scenarios"],
  [jobs.ruling(jobs.suite, 1), "scenarios.ruling-1", "scenarios"],
  [api, "api", "api"],
  [jobs.task("fix-login"), "fix-login", "fix-login"],
  [jobs.fix(api, 2), "api.fix-2", "api"],
  [jobs.ruling(jobs.fix(api, 2), 1), "api.fix-2.ruling-1", "api"],
  [repair, "repair-2-engineer", "repair-2-engineer"],
  [jobs.fix(repair, 1), "repair-2-engineer.fix-1", "repair-2-engineer"],
  [jobs.sabotage(1), "sabotage-1", "sabotage-1"],
  [jobs.review(3), "review-3", "review-3"],
])("a log with only the id gives the same job: %j", (job, id, owner) => {
  expect(job).toMatchObject({ id, owner });
  expect(jobNamed(id)).toEqual(job);
});

test.each([
  [{ digest: "a" }, "new"],
  [{ digest: "a", previous: "spec" }, "recheck"],
  [{ digest: "b", previous: "spec" }, "change"],
  [{ digest: "a", previous: "spec", mode: "change" }, "change"],
])("the mode of a run that logged %j over a vision with the digest a is %s", (vision, mode) => {
  const record = { run: { vision }, json: () => ({ vision: { digest: "a" } }) } as unknown as RunRecord;
  expect(modeOf(record)).toBe(mode);
});
