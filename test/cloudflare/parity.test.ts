import { readdirSync } from "node:fs";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, describe, expect, test } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { cases } from "../support/parity-app/src/cases.js";

// The sandbox loads Miniflare's private simulators and imitates D1's service, so an upgrade could part the two unseen.
const DIR = join(import.meta.dirname, "../support/parity-app");

const { modulesRules: _, ...options } = unstable_getMiniflareWorkerOptions(join(DIR, "wrangler.jsonc")).workerOptions;
const sources = new Set(["index.js", ...readdirSync(join(DIR, "src"))]);
const modules = [...sources].map((name) => ({ type: "ESModule" as const, path: join(DIR, "src", name) }));
const miniflare = new Miniflare(
  convertV4MiniflareOptions({ cf: false, workers: [{ ...options, name: "parity", modulesRoot: DIR, modules }] }),
);
const sandbox = createSandbox();
const world = await (await sandbox.load(DIR)).open({ secrets: {} });
afterAll(() => Promise.all([miniflare.dispose(), sandbox.close()]));

describe.each(Object.entries(cases))("the sandbox agrees with Miniflare on %s", (group, named) => {
  test.each(Object.keys(named))("%s", async (name) => {
    const request = { method: "POST", body: JSON.stringify({ group, name }) };
    const answers = [await miniflare.ready, world.url].map(async (url) => (await fetch(url, request)).json());
    const [theirs, ours] = await Promise.all(answers);
    expect(theirs).toHaveProperty("gave");
    expect(ours).toEqual(theirs);
  });
});
