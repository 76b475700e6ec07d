import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { requestCancel, watchCancel } from "../../src/store/runs/cancel.ts";
import {
  createRun,
  followRun,
  forkRun,
  listRunIds,
  liveStatus,
  openJournal,
  readRun,
  verifyLog,
} from "../../src/store/runs/runs.ts";
import { failsWith, scratchSettings, startOf, startProcess, storeScript } from "./support.ts";

const answered = (text: string) => ({ type: "question.answered", question: "Q1", asked: "Which?", text }) as const;

function finishedRun() {
  const settings = scratchSettings();
  const journal = createRun(settings, startOf(settings));
  const blob = journal.put("export {};");
  journal.append({ type: "file.written", task: "api", attempt: 1, path: "src/a.js", blob });
  journal.append(answered("blue"));
  journal.append({ type: "run.stopped", status: "ready" });
  journal.close();
  return { settings, journal, blob, log: join(journal.dir, "events.jsonl") };
}

test("any text is read back as it was appended, in a log that verifies", async () => {
  const settings = scratchSettings();
  const journal = createRun(settings, startOf(settings));
  const follower = followRun(settings, journal.id);
  const texts = fc.oneof(fc.string({ unit: "binary" }), fc.constant(`,"hash":"${"0".repeat(64)}"}\n\ud800`));
  const holds = fc.property(texts, (text) => {
    journal.append(answered(text));
    expect(follower.refresh()).toMatchObject([{ text }]);
  });
  await fc.assert(holds, { seed: 1 });
  journal.close();
  expect(follower.record.run).toEqual(journal.run);
  expect(verifyLog(settings)).toMatchObject({ ok: true, events: 101 });
});

test.each<[string, (lines: string[]) => string[], string]>([
  ["an edit", (lines) => lines.map((line) => line.replace("blue", "pink")), "line_edited"],
  ["a removed line", (lines) => lines.toSpliced(2, 1), "events_missing"],
  ["a removed tail", (lines) => lines.toSpliced(3, 1), "events_missing"],
  ["a repeated line", (lines) => lines.toSpliced(2, 0, lines[1] ?? ""), "out_of_order"],
  ["rubbish", (lines) => lines.with(2, "null"), "line_unreadable"],
])("verification reports %s, once", (_name, damage, code) => {
  const { settings, log } = finishedRun();
  writeFileSync(log, damage(readFileSync(log, "utf8").split("\n")).join("\n"));
  expect(verifyLog(settings)).toMatchObject({ ok: false, problems: [{ code }] });
});

test("a writer refuses an edited log, and keeps no lock", () => {
  const { settings, journal, log } = finishedRun();
  const sound = readFileSync(log, "utf8");
  writeFileSync(log, sound.replace("blue", "pink"));
  expect(() => openJournal(settings, journal.id)).toThrow(failsWith("log_damaged"));
  writeFileSync(log, sound);
  openJournal(settings, journal.id).close();
});

test("damaged and missing blobs are reported, and never served", () => {
  const { settings, journal, blob } = finishedRun();
  writeFileSync(join(journal.dir, "blobs", blob), "other");
  expect(verifyLog(settings).problems).toMatchObject([{ code: "blob_damaged" }]);
  expect(() => journal.text(blob)).toThrow(failsWith("blob_damaged"));
  rmSync(join(journal.dir, "blobs", blob));
  expect(verifyLog(settings).problems).toMatchObject([{ code: "blob_missing", line: 2 }]);
});

test("readers pass over a torn last line, and the writer drops it", () => {
  const { settings, journal, log } = finishedRun();
  appendFileSync(log, `{"seq":5,"text":"${"x".repeat(983)}`);
  expect(readRun(settings).events).toHaveLength(4);
  expect(verifyLog(settings)).toMatchObject({ ok: true, tornBytes: 1000 });
  openJournal(settings, journal.id).close();
  expect(readRun(settings).events.at(-1)).toMatchObject({ seq: 5, type: "log.repaired", droppedBytes: 1000 });
  expect(verifyLog(settings)).toMatchObject({ ok: true, tornBytes: 0 });
});

test.skipIf(process.platform === "win32")("a write that finds no room leaves a log that can be resumed", async () => {
  const settings = scratchSettings();
  const fill = `process.on("SIGXFSZ", () => {});
    const journal = runs.createRun(settings, start);
    try { for (let n = 0; n < 1000; n++) journal.append({ type: "stage.entered", stage: "plan" }); }
    catch (error) { journal.close(); console.log(error.code); }`;
  const limited = ["-c", 'ulimit -f 8; exec "$0" "$@"', process.execPath, ...storeScript(settings, fill)];
  expect(await startProcess("sh", limited).nextLine()).toBe("disk_full");
  expect(liveStatus(readRun(settings))).toBe("interrupted");
  const journal = openJournal(settings, readRun(settings).id);
  journal.append(answered("again"));
  journal.close();
  expect(verifyLog(settings)).toMatchObject({ ok: true, tornBytes: 0 });
});

test("a newer format is refused", () => {
  const { settings, journal, log } = finishedRun();
  writeFileSync(log, readFileSync(log, "utf8").replace('"format":2', '"format":3'));
  for (const open of [readRun, openJournal, verifyLog]) {
    expect(() => open(settings, journal.id)).toThrow(failsWith("log_too_new"));
  }
});

test("runs are listed newest first, and an id cannot be a path", () => {
  const settings = scratchSettings();
  expect(() => readRun(settings)).toThrow(failsWith("no_runs"));
  const journals = ["a", "b", "c"].map((app) => createRun(settings, startOf(settings, app)));
  for (const journal of journals) journal.close();
  expect(listRunIds(settings)).toEqual(journals.map(({ id }) => id).reverse());
  for (const id of ["", "..", `../runs/${journals[0]?.id}`]) {
    expect(() => readRun(settings, id)).toThrow(failsWith("run_not_found"));
  }
  expect(readdirSync(settings.out)).toEqual([]);
});

test("a fork holds the chosen events and their blobs, and needs nothing of its source", () => {
  const { settings, journal, blob } = finishedRun();
  const fork = forkRun(settings, journal, journal.events.slice(0, 2), startOf(settings));
  fork.close();
  rmSync(journal.dir, { recursive: true });
  expect(fork.events).toMatchObject([
    { seq: 1, id: fork.id },
    { seq: 2, blob },
  ]);
  expect(verifyLog(settings, fork.id).ok).toBe(true);
});

test("a run that finished after it was read is not called interrupted", () => {
  const settings = scratchSettings();
  const journal = createRun(settings, startOf(settings));
  const record = readRun(settings);
  journal.append({ type: "run.stopped", status: "ready" });
  journal.close();
  expect(liveStatus(record)).toBe("ready");
});

test("a cancel request reaches the driver", async () => {
  const settings = scratchSettings();
  const journal = createRun(settings, startOf(settings));
  const cancelled = new Promise((resolve) => watchCancel(journal, () => resolve(true)));
  requestCancel(readRun(settings));
  expect(await cancelled).toBe(true);
  journal.close();
});
