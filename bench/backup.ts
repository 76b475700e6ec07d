import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { json } from "node:stream/consumers";
import { finished, pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { saveDatabase } from "../src/cloudflare/backup/d1-save.ts";
import { writeRestoreScript } from "../src/cloudflare/backup/d1-script.ts";
import { withUpgradedCopy } from "../src/cloudflare/backup/d1-upgrade.ts";
import { restoreBucket, saveBucket } from "../src/cloudflare/backup/r2.ts";
import type { StoreJob } from "../src/cloudflare/backup/stores.ts";
import { createApi } from "../src/cloudflare/deploy/api.ts";

const MEGABYTE = 1024 * 1024;
const SIZES = [
  { rows: 1000, megabytes: 1 },
  { rows: 100_000, megabytes: 20 },
  { rows: 500_000, megabytes: 250 },
];

/** The few calls that move data, over one table and one object, which is gone once it has been read. */
function serveData({ rows, megabytes }: (typeof SIZES)[number]) {
  const db = new DatabaseSync(":memory:");
  db.exec(`CREATE TABLE notes (id INTEGER PRIMARY KEY, text); WITH RECURSIVE n(i) AS
    (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows}) INSERT INTO notes SELECT i, hex(randomblob(30)) FROM n`);
  let objects = [{ key: "large", size: megabytes * MEGABYTE, etag: "" }];
  return createServer(async (request, response) => {
    const answer = (result: unknown) => response.end(JSON.stringify({ success: true, result }));
    if (request.url?.endsWith("/raw")) {
      const { sql } = (await json(request)) as { sql: string };
      return answer([{ results: { rows: db.prepare(sql).all().map(Object.values) } }]);
    }
    if (!request.url?.endsWith("/large")) return answer(objects);
    if (request.method === "GET") {
      objects = [];
      return pipeline(Array(megabytes).fill(Buffer.alloc(MEGABYTE)), response);
    }
    await finished(request.resume());
    objects = [{ key: "large", size: Number(request.headers["content-length"]), etag: "" }];
    return answer({});
  });
}

/** Saves both stores and readies them to go back, as `backup` and `restore` do. */
async function roundTrip(apiUrl: string): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-bench-"));
  const login = { apiUrl, headers: {}, env: {} };
  const account = { id: "bench", name: "bench", login, ...createApi(login, "") };
  const job = (kind: "d1" | "r2"): StoreJob => ({
    account,
    store: { kind, name: kind, id: kind, binding: null },
    file: join(dir, `${kind}.sqlite`),
  });
  try {
    await saveDatabase(job("d1"));
    await saveBucket(job("r2"));
    const script = join(dir, "restore.sql");
    await withUpgradedCopy(job("d1").file, { wanted: [], files: {} }, ({ db }) => writeRestoreScript(db, [], script));
    await restoreBucket(job("r2"));
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

const [url] = process.argv.slice(2);
if (url) {
  await roundTrip(url);
  // Not maxRSS, which on Linux starts from the size of the parent process.
  console.log(Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]) / 1024));
} else {
  console.log("| Rows | Object | Peak memory |\n|---|---|---|");
  for (const size of SIZES) {
    const server = serveData(size).listen(0, "127.0.0.1");
    await once(server, "listening");
    const args = [
      "--max-old-space-size=48",
      import.meta.filename,
      `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    ];
    const { stdout } = await promisify(execFile)(process.execPath, args).finally(() => server.close());
    console.log(`| ${size.rows.toLocaleString("en")} | ${size.megabytes} MB | ${stdout.trim()} MB |`);
  }
}
