import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { placeholderFiles } from "../../src/cloudflare/scaffold/scaffold.ts";
import type { Proof } from "../../src/domain/proof.ts";
import { openProver } from "../../src/proof/prover.ts";
import { readFolder } from "../../src/store/files/trees.ts";
import { type Changes, scopeOf, shedApp } from "../support/proof-subjects.ts";
import { shedSpec } from "../support/shed-spec.ts";

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

function check(changes: Changes, scenarios: string[]): Promise<Proof> {
  const subject = shedApp(changes);
  return prover.check(subject, scopeOf(subject, { scenarios, routes: [] }));
}

const codes = ({ findings }: Proof): string[] => findings.map(({ code }) => code);

test("verify passes a sound app, with screenshots and what production adds", async () => {
  const subject = shedApp();
  const proof = await prover.verify(subject, { screenshotDir: join(subject.dir, ".wrangler", "shots") });
  expect(proof.findings).toEqual([]);
  expect(proof.scenarios.map(({ id, status }) => [id, status])).toEqual(
    shedSpec.scenarios.map(({ id }) => [id, "passed"]),
  );
  expect(proof.scenarios.flatMap(({ screenshots }) => screenshots).length).toBeGreaterThan(0);
  expect(existsSync(join(subject.dir, ".wrangler", "shots"))).toBe(true);
  expect(proof.notes).toContainEqual(expect.stringContaining("KV"));
});

test("a scaffold full of placeholders boots", async () => {
  expect(await prover.boots(shedApp({ files: placeholderFiles(shedSpec.blueprint) }))).toEqual([]);
});

describe("check", () => {
  test("reports a failed scenario with the vision's words, the request and the log", async () => {
    const proof = await check({ edits: [["return json({ lent: true });", 'throw new Error("jammed");']] }, [
      "lend-once",
    ]);
    expect(proof.findings).toEqual([
      expect.objectContaining({ code: "scenario_failed", scenario: "lend-once", route: "lend", requirements: ["R2"] }),
    ]);
    for (const part of ["A tool can be lent only once.", "step 4", "/loan", "500", "jammed"]) {
      expect(proof.findings[0]?.message).toContain(part);
    }
    expect(proof.probes.filter(({ route }) => route === "lend")).toEqual([]);
  });

  test.each<{ code: string; changes: Changes }>([
    { code: "boot_failed", changes: { files: { "src/sheds.js": 'throw new Error("at once");' } } },
    { code: "migration_failed", changes: { files: { "migrations/0002_bad.sql": "ALTER TABLE nowhere ADD x;" } } },
  ])("turns $code into a finding, and fails the scenarios", async ({ code, changes }) => {
    const proof = await check(changes, ["seed"]);
    expect(codes(proof)).toEqual([code]);
    expect(proof.scenarios).toMatchObject([{ id: "seed", status: "failed" }]);
  });

  test("refuses a column that the blueprint lacks, and says how to ask for it", async () => {
    const { findings } = await check(
      { files: { "migrations/0002_more.sql": "ALTER TABLE tools ADD colour TEXT;" } },
      [],
    );
    expect(findings).toMatchObject([
      { code: "table_mismatch", hint: expect.stringContaining("need_blueprint_change") },
    ]);
  });

  test("repeats no work on unchanged files, and notices an edit", async () => {
    const subject = shedApp();
    const scope = scopeOf(subject, { scenarios: ["count-people"], routes: [] });
    const first = await prover.check(subject, scope);
    expect(await prover.check(subject, scope)).toBe(first);
    const file = join(subject.dir, "src", "accounts.js");
    writeFileSync(file, readFileSync(file, "utf8").replace("count(*)", "count(*) + 1"));
    expect(codes(await prover.check(subject, scope))).toEqual(["scenario_failed"]);
  });

  test("needs a browser only for a due scenario, and skips that one when the browser is waived", async () => {
    const env = { WORKERWRIGHT_BROWSER: join(import.meta.dirname, "no-such-browser") };
    const [missing, waived] = [openProver({ env, browser: true }), openProver({ env, browser: false })];
    const subject = shedApp();
    const only = (id: string) => scopeOf(subject, { scenarios: [id], routes: [] });
    try {
      expect(codes(await missing.check(subject, only("seed")))).toEqual([]);
      await expect(missing.check(subject, only("shed-page"))).rejects.toMatchObject({ kind: "unavailable" });
      expect((await waived.check(subject, only("shed-page"))).scenarios).toMatchObject([{ status: "skipped" }]);
    } finally {
      await Promise.all([missing.close(), waived.close()]);
    }
  });

  test("rejects when its signal aborts", async () => {
    const stop = new AbortController();
    const stopping = openProver({ env: process.env, browser: false, signal: stop.signal });
    const subject = shedApp();
    const pending = stopping.check(subject, scopeOf(subject));
    stop.abort("cancelled");
    await expect(pending).rejects.toBe("cancelled");
    await stopping.close();
  });
});

describe("a trial", () => {
  test("keeps its storage, fills in secrets and explains a bad request", async () => {
    const trial = await prover.trial(shedApp());
    const body = JSON.stringify({ email: "a@example.com", password: "long-enough" });
    expect(await trial.request({ method: "POST", path: "/api/people", body })).toMatch(/^201\n/);
    const asWarden = (name: string): Promise<string> =>
      trial.request({ method: "GET", path: "/api/census", headers: { authorization: `Bearer {{secret.${name}}}` } });
    expect(await asWarden("WARDEN_KEY")).toContain('{"people":1}');
    expect(await asWarden("OTHER")).toContain("The blueprint has: WARDEN_KEY");
    expect(await trial.request({ method: "GET", path: "api/census" })).toContain("must start with /");
    expect(await trial.query("SELECT email FROM people")).toContain("a@example.com");
    expect(await trial.query("DELETE FROM people")).toContain("The query failed");
    await trial.close();
  });

  test("says why the app does not start", async () => {
    const trial = await prover.trial(shedApp({ files: { "src/sheds.js": 'throw new Error("at once");' } }));
    expect(await trial.request({ method: "GET", path: "/" })).toContain("at once");
    await trial.close();
  });
});

describe("sabotage", () => {
  const withoutPage = { scenarios: shedSpec.scenarios.filter(({ id }) => id !== "shed-page") };

  test("names the scenario that notices each break, and leaves the app alone", async () => {
    const subject = shedApp({ spec: withoutPage });
    const before = readFolder(subject.dir);
    const results = await prover.sabotage(subject);
    expect(results.map(({ id, caughtBy }) => [id, caughtBy])).toEqual([
      ["drop-writes-db", "seed"],
      ["drop-writes-sessions", "seed"],
      ["open-guard-person", null],
      ["open-guard-warden", "count-people"],
      ["blank-answer-join", null],
      ["blank-answer-census", "count-people"],
      ["blank-answer-add-shed", "seed"],
      ["blank-answer-add-tool", "seed"],
      ["blank-answer-list-tools", "keep-tools"],
      ["blank-answer-lend", null],
      ["blank-answer-label", "keep-tools"],
    ]);
    expect(readFolder(subject.dir)).toEqual(before);
  });

  test("gives no credit to a scenario that fails anyway", async () => {
    const subject = shedApp({ spec: withoutPage, edits: [["count(*)", "count(*) + 1"]] });
    expect(await prover.sabotage(subject, ["open-guard-warden"])).toMatchObject([{ caughtBy: null }]);
  });
});
