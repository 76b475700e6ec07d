import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { openProver } from "../../src/proof/prover.ts";
import { diarySpec } from "../support/diary-spec.ts";
import { diaryApp, scopeOf } from "../support/proof-subjects.ts";

vi.mock(import("../../src/proof/probes/kinds.ts"), async () => {
  const { formRoundTrip } = await import("../../src/proof/probes/pages/form-round-trip.ts");
  return { PROBE_KINDS: [formRoundTrip] };
});

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

const KIT_SAVE = 'await api(path, { method: "PUT", json });';
const rawSave = (json: string): string =>
  `const answer = await fetch(path, { method: "PUT", headers: { "Content-Type": "application/json" }, body: JSON.stringify(${json}) });
  if (!answer.ok) return;`;
const KEEPS_RECORD = ["fill(form, await api(path))", "fill(form, (form.record = await api(path)))"];
const NAMES_VERSION = [
  KIT_SAVE,
  'await api(path, { method: "PUT", json: { ...json, version: form.record.place.length } });',
];
const SAVE = "export async function save({ env, body, params }) {";
const REFUSES_OLD = [
  SAVE,
  `${SAVE}
  const place = await run(env, "SELECT place FROM entries WHERE id = ?", params.id).first("place");
  if (place.length !== body.version) return json({ error: "Changed elsewhere." }, 409);`,
];
const ASKS_FIRST = `if ((await api(path)).place !== form.record.place && !confirm("Save over the newer one?")) return;`;
const ONLY_TITLE = ["place = ? WHERE", "place = coalesce(?, place) WHERE"];

async function verdictOn(edits: string[][], prepare = (_dir: string) => {}) {
  const scenarios = diarySpec.scenarios.filter(({ id }) => id === "edits");
  const app = diaryApp({ edits, spec: { scenarios } });
  prepare(app.dir);
  const { findings, probes } = await prover.check(app, scopeOf(app));
  const probe = probes.find(({ id }) => id === "form-round-trip-save-stale");
  expect(findings.map(({ probe, file }) => [probe, file])).toEqual(
    probe?.passed === false ? [[probe.id, "public/edit.html"]] : [],
  );
  return probe?.passed;
}

test.each([
  ["goes round the kit's guard", [[KIT_SAVE, rawSave("json")]], false],
  ["sends a version that the Worker ignores", [KEEPS_RECORD, NAMES_VERSION], false],
  ["sends a version that the Worker checks", [KEEPS_RECORD, NAMES_VERSION, REFUSES_OLD], true],
  ["asks in its own way", [KEEPS_RECORD, [KIT_SAVE, `${ASKS_FIRST}\n${rawSave("json")}`]], true],
  ["sends no text that was left alone", [[KIT_SAVE, rawSave("{ ...json, place: null }")], ONLY_TITLE], undefined],
])("the stale save of a page that %s", async (_, edits, passed) => {
  expect(await verdictOn(edits)).toBe(passed);
});

test("an app whose kit lacks the guard's file, as an older one does, is not probed", async () => {
  const withoutGuardFile = (dir: string) => {
    const inKit = (name: string) => join(dir, "public", "factory", name);
    renameSync(inKit("edits.js"), inKit("older.js"));
    for (const path of ["kit.js", "form.js"].map(inKit)) {
      writeFileSync(path, readFileSync(path, "utf8").replace("./edits.js", "./older.js"));
    }
  };
  expect(await verdictOn([[KIT_SAVE, rawSave("json")]], withoutGuardFile)).toBeUndefined();
});
