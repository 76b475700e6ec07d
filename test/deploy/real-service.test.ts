import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { inShapeOf } from "../../src/bindings/ai-models.ts";
import { netMigrations } from "../../src/cloudflare/deploy/class-changes.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { serve } from "../support/cloudflare-stand-in/serve.ts";
import { openShipyard, publishWall, type Shipyard } from "../support/cloudflare-stand-in/shipyard.ts";
import { wallBlueprint, wallFiles } from "../support/wall-app.ts";
import { countThat, endOf, getJson, pin, story, TALLY } from "./support.ts";

const WORKER = "wall-staging";
const JOBS = { name: "JOBS", kind: "queue", purpose: "Jobs" };
const CONSUMER = { id: "jobs", kind: "queue", binding: "JOBS", handler: "src/jobs.js#work", does: "Nothing" };
const objectOf = (name: string) => ({ ...TALLY.binding, class: `src/tally.js#${name}` });

const version = (name: string, queues: object[], files = wallFiles.count) => ({
  blueprint: {
    bindings: [...wallBlueprint.bindings, objectOf(name), ...queues],
    triggers: queues.length > 0 ? [CONSUMER] : [],
  },
  files: {
    ...files,
    "src/tally.js": TALLY.files["src/tally.js"].replace("Tally", name),
    "src/jobs.js": "export function work() {}\n",
  },
});

// One app's life in staging. Each test goes on from the one before, since every deploy costs seconds.
describe("where Cloudflare is stricter than a local run", () => {
  let yard: Shipyard;
  const readers = () =>
    yard.cloudflare.account.queues.flatMap(({ consumers }) => consumers.map(({ script }) => script));
  const dryRun = async () => (await yard.call("deploy_request", { app: "wall", env: "staging", dryRun: true })).plan;
  beforeAll(async () => {
    yard = await openShipyard(version("Gone", []));
  });
  afterAll(() => yard.close());

  test("an account with no workers.dev name is told how to get one, before anything is made", async () => {
    yard.cloudflare.account.subdomain = undefined;
    expect(endOf(await yard.request("staging"))).toMatch(/^unavailable: no_subdomain/);
    expect(yard.cloudflare.writes).toEqual([]);
    yard.cloudflare.account.subdomain = "stand-in";
  });

  test("a first deploy leaves out a class that came and went, hides old versions and turns logs on", async () => {
    await publishWall(yard.appDir, version("First", [JOBS]));
    expect(endOf(await yard.request("staging"))).toBe("deployed");
    expect(yard.cloudflare.live(WORKER).classes).toEqual(["First"]);
    expect(yard.cloudflare.worker(WORKER)).toMatchObject({ versionUrls: false, observability: { enabled: true } });
  });

  test("a release without the last queue is uploaded, and its rollback reads the queue again", async () => {
    await publishWall(yard.appDir, version("First", [], countThat('json({ error: "broken" }, 500)')));
    expect((await dryRun())?.warnings).toEqual([expect.stringContaining("stop reading the queue staging-wall-jobs")]);
    const run = await yard.request("staging");
    expect(endOf(run)).toMatch(/^stuck: rolled_back/);
    expect(story(yard, run.id)).toContain("detach queue staging-wall-jobs: done");
    expect(readers()).toEqual([WORKER]);
    expect(yard.cloudflare.worker(WORKER).versionUrls).toBe(false);
  });

  test("a secret can be set after a rollback, and the code that was taken back stays back", async () => {
    await yard.call("secret_set", { app: "wall", env: "staging", name: "WALL_KEY", value: "a-rotated-key" });
    expect((await pin(yard, WORKER, "hello", "a-rotated-key")).status).toBe(201);
    expect(await getJson(yard, WORKER, "/api/count")).toEqual({ count: 1 });
    expect((await dryRun())?.warnings).not.toContainEqual(expect.stringContaining("from elsewhere"));
  });

  test("a class is unbound before it is deleted, and the user's own settings are kept or named", async () => {
    await publishWall(yard.appDir, version("Second", [JOBS]));
    const observability = { enabled: false, logs: { enabled: true, invocation_logs: false } };
    const config = JSON.parse(readFileSync(join(yard.appDir, "wrangler.jsonc"), "utf8"));
    const own = { ...config, observability, preview_urls: true, send_email: [{ name: "MAIL" }] };
    await publishWall(yard.appDir, { ...version("Second", [JOBS]), files: { "wrangler.jsonc": JSON.stringify(own) } });
    expect((await dryRun())?.warnings).toEqual([
      expect.stringContaining("class First will be deleted"),
      expect.stringContaining("will not roll it back"),
      expect.stringContaining('"send_email" in wrangler.jsonc is left out'),
    ]);
    expect(endOf(await yard.request("staging"))).toBe("deployed");
    expect(yard.cloudflare.live(WORKER)).toMatchObject({ classes: ["Second"], migrationTag: "v3" });
    expect(yard.cloudflare.worker(WORKER)).toMatchObject({ versionUrls: true, observability });
  });

  test("the plan names a model that Workers AI does not list, and an account without R2", async () => {
    const more = [
      { name: "AI", kind: "ai", purpose: "Answers" },
      { name: "FILES", kind: "r2", purpose: "Files" },
    ];
    const models = 'export const MODELS = ["@cf/google/gemma-4-26b-a4b-it", "@cf/google/gemma-4"];\n';
    await publishWall(yard.appDir, version("Second", [JOBS, ...more], { ...wallFiles.count, "src/ai.js": models }));
    expect((await dryRun())?.warnings).toEqual([expect.stringContaining("the model @cf/google/gemma-4,")]);
    yard.cloudflare.account.hasR2 = false;
    await expect(dryRun()).rejects.toMatchObject({ code: "r2_not_enabled" });
  });
});

const HISTORY = [
  { tag: "v1", new_sqlite_classes: ["A"] },
  { tag: "v2", new_sqlite_classes: ["B"], deleted_classes: ["A"] },
];
test.each([
  { live: undefined, step: { tag: "v2", new_sqlite_classes: ["B"], deleted_classes: [] } },
  { live: "v1", step: { tag: "v2", new_sqlite_classes: ["B"], deleted_classes: ["A"] } },
  { live: "v1+v2", step: { tag: "v2", new_sqlite_classes: [], deleted_classes: ["A"] } },
  { live: "v2", step: { tag: "v2", new_sqlite_classes: ["B"] } },
])("from the tag $live, the history ends in one net step", ({ live, step }) => {
  expect(netMigrations(HISTORY, live).at(-1)).toEqual(step);
});

test("a mock answers with choices for every model that Cloudflare's types give them to", () => {
  const types = readFileSync(packagePath("node_modules", "@cloudflare/workers-types/index.d.ts"), "utf8");
  const chatModels = [...types.matchAll(/"(@cf\/[^"]+)": (Base_\w+);/g)].flatMap(([, model = "", base]) => {
    const outputs = /postProcessedOutputs: (.*)/.exec(types.slice(types.indexOf(`abstract class ${base} `)))?.[1];
    return outputs?.includes("ChatCompletionsOutput") ? [model] : [];
  });
  expect(chatModels).toContain("@cf/google/gemma-4-26b-a4b-it");
  for (const model of chatModels) {
    expect(inShapeOf(model, { response: "hi" }), model).toMatchObject({ choices: [{ message: { content: "hi" } }] });
  }
  expect(inShapeOf("@cf/meta/llama-3.3-70b-instruct-fp8-fast", { response: "hi" })).toEqual({ response: "hi" });
});

test("the live check goes through the user's proxy", async () => {
  const [direct, proxy] = await Promise.all([
    serve(async () => new Response("Not reachable from here", { status: 502 })),
    serve(async () => new Response("ok")),
  ]);
  onTestFinished(async () => void (await Promise.all([direct.close(), proxy.close()])));
  const script = `const { runSmoke } = await import(${JSON.stringify(import.meta.resolve("../../src/proof/scenario/live.ts"))});
    const smoke = { id: "smoke", kind: "smoke", steps: [{ http: "GET /", expect: { status: 200 } }] };
    console.log((await runSmoke(smoke, { secrets: [], schemes: [], routes: [], pages: [] }, "${direct.url}")).status);`;
  const env = { NODE_USE_ENV_PROXY: "1", HTTP_PROXY: proxy.url };
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], { env });
  expect(stdout.trim()).toBe("passed");
});
