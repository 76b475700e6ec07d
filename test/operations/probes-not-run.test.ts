import { expect, onTestFinished, test } from "vitest";
import { runReport } from "../../src/operations/views/report.ts";
import { probeSummary } from "../../src/surfaces/cli/render/proof.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logDesign, logRelease } from "../support/logged-run.ts";

const notRun = { id: "bad-input-pin", kind: "bad_input", why: "no scenario sends it a request that succeeds" };
const probes = [{ id: "guard-pin", kind: "guard", passed: true, detail: "It refused." }];

test.each([
  { name: "this release's proof", proof: { probesNotRun: [{ ...notRun, route: "pin" }] } },
  { name: "an older proof's notes", proof: { notes: [`The probe ${notRun.id} did not run: ${notRun.why}.`] } },
])("a probe that did not run counts against the total, from $name", ({ proof }) => {
  const { settings } = openProject();
  const journal = beginLog(settings, {});
  onTestFinished(() => journal.close());
  logDesign(journal);
  logRelease(journal, {}, { probes, ...proof });
  const report = runReport(journal, settings);
  expect(report.probesNotRun).toEqual([notRun]);
  expect(probeSummary(report)).toBe("1 of 2 passed, 1 not run");
});
