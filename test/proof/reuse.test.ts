import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { Proof } from "../../src/domain/proof.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { openProver } from "../../src/proof/prover.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { readFolder, syncFolder } from "../../src/store/files/trees.ts";
import { openProofMemory } from "../../src/store/proofs/memory.ts";
import { openProject } from "../support/cli.ts";
import { copyReleasedWall } from "../support/owner.ts";
import { scopeOf } from "../support/proof-subjects.ts";

const fetches = (id: string, expected: object) =>
  scenarioSchema.parse({
    id,
    name: id,
    covers: ["R4"],
    steps: [{ http: `GET /${id}.txt`, route: "none", expect: expected }],
  });

const replace = (path: string, from: string, to: string) => (app) => {
  expect(app.files[path]).toContain(from);
  app.files[path] = app.files[path].replace(from, to);
};

const EDITS = {
  "a colour": replace("public/wall.css", "black", "darkgreen"),
  "a style that hides the heading": replace("public/wall.css", "block", "none"),
  "a file that a scenario fetches": replace("public/notice.txt", "Open", "Closed"),
  "a file where there was none": (app) => Object.assign(app.files, { "public/absent.txt": "Here" }),
  "a wrong count": replace("src/count.js", "COUNT(*)", "COUNT(*) + 1"),
  "a crash that only a probe finds": replace("src/messages.js", "!body.text)", "!body.text.length)"),
  "another expectation": (app) => app.scenarios.splice(-1, 1, fetches("absent", { status: 200 })),
};

const verdictsOf = ({ findings, scenarios, probes, probesNotRun }: Proof) => ({
  findings: findings.map(({ code, scenario, probe }) => [code, probe ?? scenario]),
  scenarios: scenarios.map(({ id, status }) => [id, status]),
  probes: Object.fromEntries(probes.map(({ id, passed }) => [id, passed])),
  probesNotRun,
});

test("reused proof agrees with a full run, over seeded edits", async () => {
  const { settings } = openProject();
  const dir = join(settings.out, "wall");
  copyReleasedWall(dir);
  const spec = readAppSpec(dir);
  const files = Object.fromEntries(Object.entries(readFolder(dir)).map(([path, bytes]) => [path, String(bytes)]));
  Object.assign(files, { "public/wall.css": "h1 { color: black; display: block }\n", "public/notice.txt": "Open" });
  files["public/index.html"] = files["public/index.html"]
    .replace("</head>", '<link rel="stylesheet" href="/wall.css"></head>')
    .replace(/<title>.*<\/title>/, "<title>Home</title>");
  const scenarios = [
    ...spec.scenarios,
    fetches("notice", { status: 200, text: "Open" }),
    fetches("absent", { status: 404 }),
  ];

  const remembering = { memory: openProofMemory(settings, dir), run: "first", trusts: (_run: string) => true };
  const [reusing, full] = [
    openProver({ env: process.env, browser: true, remembering }),
    openProver({ env: process.env, browser: true }),
  ];
  onTestFinished(() => Promise.all([reusing.close(), full.close()]).then(() => {}));
  function subjectAfter(edits: string[], seed = "one") {
    const app = { files: { ...files }, scenarios: [...scenarios] };
    for (const edit of edits) EDITS[edit](app);
    syncFolder(dir, app.files);
    return { dir, spec: { ...spec, scenarios: app.scenarios }, seed };
  }
  const reused = (subject) => reusing.check(subject, scopeOf(subject));

  expect((await reusing.verify(subjectAfter([]))).findings).toEqual([]);
  remembering.run = "later";
  const restyled = await reused(subjectAfter(["a colour"]));
  expect(scenarios.map(({ id }) => id).filter((id) => !restyled.reused?.scenarios.includes(id))).toEqual(["home"]);
  const measuredAnew = restyled.probes.filter(({ id }) => !restyled.reused?.probes.includes(id));
  expect(measuredAnew.map(({ kind }) => kind)).toEqual(["layout"]);
  expect((await reused(subjectAfter([], "two"))).reused).toEqual({ scenarios: [], probes: [] });
  remembering.trusts = (run) => run === "later";
  expect((await reused(subjectAfter([]))).reused).toEqual({ scenarios: [], probes: [] });
  remembering.trusts = () => true;

  const names = Object.keys(EDITS);
  const [ofPages, ofWorker] = [
    names.filter((name) => !/count|crash/.test(name)),
    names.filter((name) => /count|crash/.test(name)),
  ];
  const agrees = fc.asyncProperty(fc.subarray(names, { minLength: 1, maxLength: 2 }), async (edits) => {
    const subject = subjectAfter(edits);
    const [short, whole] = await Promise.all([reused(subject), full.check(subject, scopeOf(subject))]);
    expect(verdictsOf(short)).toEqual(verdictsOf(whole));
    expect(whole.findings.length > 0).toBe(edits.some((edit) => edit !== "a colour"));
  });
  await fc.assert(agrees, {
    seed: 18,
    numRuns: 8,
    endOnFailure: true,
    examples: [[["a colour"]], [ofPages.slice(0, -1)], [ofWorker.slice(-1)]],
  });
});
