import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { createFactory } from "../../src/index.ts";
import { readFolder } from "../../src/store/files/trees.ts";
import { openProject } from "../support/cli.ts";
import { startCloudflare } from "../support/cloudflare-stand-in/stand-in.ts";

const ADMIN_TOKEN = "a-token-for-this-test";
const HAND_EDITS = {
  "public/admin.css": "\nh1 { letter-spacing: 0.02em; }\n",
  "src/auth.js": '\nexport const OWNER = "me";\n',
};

// These are a release's recordings, so this also shows that they still replay.
const released = (file: string) => packagePath("test", "fixtures", "released", "0.1.0", "recordings", file);
const replay = (name: string) => [
  ...["build", released(`${name}.md`), "--name", "shortlinks", "--no-browser"],
  ...["--model", `replay:${released(`${name}.jsonl`)}`],
];

test("links made under the first version survive the second, as do hand edits and files that it does not concern", async () => {
  const cloudflare = await startCloudflare();
  onTestFinished(() => cloudflare.close());
  const project = openProject(cloudflare.env);
  const appDir = join(project.settings.out, "shortlinks");
  const deploy = async () => {
    const input = { app: "shortlinks", secrets: { ADMIN_TOKEN }, browser: false };
    const { run } = await createFactory({ cwd: project.dir, env: project.env }).call("deploy_staging", input);
    expect([run?.status, run?.cause]).toEqual(["deployed", null]);
  };
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, "content-type": "application/json" };
  const live = (path: string, init: RequestInit = {}) =>
    cloudflare.fetch("shortlinks-staging", path, { headers, redirect: "manual", ...init });
  const flyer = async () => (await live("/api/links/flyer")).json();

  expect((await project.json(...replay("shortlinks"))).value.status).toBe("ready");
  await deploy();
  await live("/api/links", {
    method: "POST",
    body: JSON.stringify({ url: "https://example.com/?a=1", slug: "flyer" }),
  });
  await live("/flyer");
  await expect.poll(flyer, { timeout: 60_000 }).toMatchObject({ clicks: 1 });
  const printed = await flyer();
  expect((await live("/flyer+")).status).toBe(200);

  for (const [path, text] of Object.entries(HAND_EDITS)) appendFileSync(join(appDir, path), text);
  const before = readFolder(appDir);
  const changed = await project.json(...replay("shortlinks-v2"));
  expect([changed.value.status, changed.value.cause]).toEqual(["ready", null]);
  const report = (await project.json("report")).value;
  expect(report.scenarios.filter(({ kind }) => kind === "upgrade")).toMatchObject([{ status: "passed" }]);

  const after = readFolder(appDir);
  for (const [path, text] of Object.entries(HAND_EDITS)) expect(String(after[path])).toContain(text);
  for (const path of ["src/auth.js", "migrations/0001_worker.sql", "public/base.css", "spec/scenarios/clicks.json"]) {
    expect(after[path], path).toEqual(before[path]);
  }
  expect(Object.keys(before).filter((path) => !(path in after))).toEqual(["spec/scenarios/preview.json"]);

  await deploy();
  expect(await flyer()).toEqual({ ...printed, tags: [], expiresAt: null });
  expect((await live("/flyer")).headers.get("location")).toBe("https://example.com/?a=1");
  expect((await live("/flyer+")).status).toBe(404);
});
