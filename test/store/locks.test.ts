import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRun, driverPid, listRunIds, liveStatus, openJournal, readRun } from "../../src/store/runs/runs.ts";
import { failsWith, scratchSettings, startOf, startProcess, storeScript } from "./support.ts";

test("a run and its app have one driver, until that process dies", async () => {
  const settings = scratchSettings();
  const drive = "console.log(runs.createRun(settings, start).id); process.stdin.resume();";
  const { child, nextLine } = startProcess(process.execPath, storeScript(settings, drive));
  const record = readRun(settings, await nextLine());
  expect([driverPid(record), liveStatus(record)]).toEqual([child.pid, "running"]);
  expect(() => openJournal(settings, record.id)).toThrow(failsWith("run_busy"));
  expect(() => createRun(settings, startOf(settings))).toThrow(failsWith("app_busy"));
  expect(() => createRun(scratchSettings(), startOf(settings))).toThrow(failsWith("app_busy"));
  expect(listRunIds(settings)).toEqual([record.id]);
  createRun(settings, startOf(settings, "other")).close();
  createRun(settings, { ...startOf(settings), kind: "eval" }).close();

  child.kill("SIGKILL");
  await once(child, "exit");
  expect(liveStatus(record)).toBe("interrupted");
  openJournal(settings, record.id).close();
});

test("of processes that race for a lock whose pid now belongs to another, exactly one wins", async () => {
  const settings = scratchSettings();
  const journal = createRun(settings, startOf(settings));
  journal.close();
  mkdirSync(join(journal.dir, "lock"));
  writeFileSync(join(journal.dir, "lock", `${process.pid}-000000000000-00`), "");

  const race = `console.log("set");
    process.stdin.on("data", () => {
      try { runs.openJournal(settings, "${journal.id}"); console.log("won"); } catch (error) { console.log(error.code); }
    });`;
  const racers = [1, 2, 3].map(() => startProcess(process.execPath, storeScript(settings, race)));
  await Promise.all(racers.map(({ nextLine }) => nextLine()));
  for (const { child } of racers) child.stdin?.write("go");
  const outcomes = await Promise.all(racers.map(({ nextLine }) => nextLine()));
  expect(outcomes.sort()).toEqual(["run_busy", "run_busy", "won"]);
});
