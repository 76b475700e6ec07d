import { deepStrictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { DB, everythingIn, R2, storeALot, WITH_STORES } from "../test/live/support.ts";
import { openShipyard } from "../test/support/cloudflare-stand-in/shipyard.ts";

const MEGABYTE = 1024 * 1024;
const SIZES = [
  { rows: 1000, megabytes: 1 },
  { rows: 100_000, megabytes: 20 },
  { rows: 400_000, megabytes: 80 },
];

const yard = await openShipyard(WITH_STORES);
const { cloudflare } = yard;

/** Runs `work` in a process of its own, apart from the stand-in, and gives its result and its peak memory. */
async function measured(work: string): Promise<{ result: string; peak: string }> {
  const script = `const { createFactory } = await import(${JSON.stringify(import.meta.resolve("../src/index.ts"))});
    const { call } = createFactory();
    const target = { app: "wall", env: "staging" };
    const result = await (async () => { ${work} })();
    console.log(JSON.stringify({ result, peak: Math.round(process.resourceUsage().maxRSS / 1024) + " MB" }));`;
  const args = ["--input-type=module", "-e", script];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: yard.dir, env: yard.env })).stdout);
}

async function empty(): Promise<void> {
  await cloudflare.query(DB, "DELETE FROM messages");
  await cloudflare.data(R2, "remove", ["large.bin"]);
}

try {
  deepStrictEqual((await yard.request("staging")).status, "deployed");
  console.log("| Rows | Object | Peak memory of backup | Of restore |\n|---|---|---|---|");
  for (const { rows, megabytes } of SIZES) {
    await empty();
    await storeALot(cloudflare, { rows, objectBytes: megabytes * MEGABYTE });
    const before = await everythingIn(cloudflare);
    const backup = await measured('return (await call("app_backup", target)).name;');
    await empty();
    const restore =
      await measured(`const { run } = await call("restore_request", { ...target, backup: "${backup.result}" });
      const { digest } = await call("deploy_approval", { runId: run.id });
      return (await call("deploy_approve", { runId: run.id, digest, typedName: "wall", by: "a benchmark" })).status;`);
    deepStrictEqual([restore.result, await everythingIn(cloudflare)], ["done", before]);
    console.log(`| ${rows.toLocaleString("en")} | ${megabytes} MB | ${backup.peak} | ${restore.peak} |`);
  }
} finally {
  await yard.close();
}
