import { hash } from "node:crypto";
import type { WallVersion } from "../support/cloudflare-stand-in/shipyard.ts";
import type { Cloudflare } from "../support/cloudflare-stand-in/stand-in.ts";
import { wallBlueprint } from "../support/wall-app.ts";

export const [WORKER, DB, KV, R2, QUEUE] = [
  "wall-staging",
  "staging-wall-db",
  "staging-wall-cache",
  "staging-wall-files",
  "staging-wall-jobs",
];

/** Each kind of table that a backup treats in a way of its own. */
export const ODD_TABLES = `CREATE TABLE odd (id INTEGER PRIMARY KEY AUTOINCREMENT, value, twice AS (id * 2));
CREATE TABLE tags (name TEXT, odd INTEGER REFERENCES odd ON DELETE CASCADE, PRIMARY KEY (name, odd)) WITHOUT ROWID;
CREATE TABLE trail (what TEXT);
CREATE INDEX by_what ON trail (what);
CREATE VIRTUAL TABLE search USING fts5(what, content='trail');
CREATE VIEW tagged AS SELECT name FROM tags;
CREATE TRIGGER noted AFTER INSERT ON tags BEGIN
  INSERT INTO trail VALUES (new.name);
  INSERT INTO search (rowid, what) VALUES (last_insert_rowid(), new.name);
END;
`;

const route = (id: string, path: string) => ({
  id,
  method: "GET",
  path,
  handler: `src/stored.js#${id}`,
  statuses: [200],
  does: "Is for a test",
});

/** The wall with every kind of store that can be backed up, a queue, and a route that throws. */
export const WITH_STORES = {
  blueprint: {
    bindings: [
      ...wallBlueprint.bindings,
      { name: "CACHE", kind: "kv", purpose: "Notes" },
      { name: "FILES", kind: "r2", purpose: "Files" },
      { name: "JOBS", kind: "queue", purpose: "Jobs" },
    ],
    routes: [...wallBlueprint.routes, route("stored", "/api/stored"), route("boom", "/api/boom/:who")],
    triggers: [{ id: "jobs", kind: "queue", binding: "JOBS", handler: "src/stored.js#idle", does: "Nothing" }],
  },
  files: {
    "migrations/0002_odd.sql": ODD_TABLES,
    "src/stored.js": `import { json } from "./factory/http.js";

export async function stored({ env }) {
  const { value, metadata } = await env.CACHE.getWithMetadata("note");
  const file = await env.FILES.get("pages/ä b?.txt");
  const about = { type: file.httpMetadata.contentType, custom: file.customMetadata };
  return json({ note: { value, metadata }, file: { text: await file.text(), ...about } });
}

export function boom({ params }) {
  console.log("looking", "\\u001b[2Jup");
  throw new Error(\`No wall for \${params.who} (ada@example.com)\`);
}

export function idle() {}
`,
  },
} satisfies WallVersion;

const base64 = (value: string | Uint8Array): string => Buffer.from(value).toString("base64");

export const putObject = (cloudflare: Cloudflare, key: string, value: string | Uint8Array, rest = {}) =>
  cloudflare.data(R2, "putObject", { key, value: base64(value), ...rest });

export async function storeALittle(cloudflare: Cloudflare): Promise<void> {
  await cloudflare.query(DB, "INSERT INTO messages (text) VALUES ('kept')");
  await cloudflare.data(KV, "putValues", [
    { key: "note", value: "hello", metadata: { by: "Zoë" } },
    { key: "a/b c%", value: base64(Uint8Array.of(0, 255, 128)), base64: true, expiration: 2_100_000_000 },
    { key: "empty", value: "" },
  ]);
  const about = { http: { contentType: "text/plain" }, custom: { owner: "Zoë" } };
  await putObject(cloudflare, "pages/ä b?.txt", "a page", about);
  await putObject(cloudflare, "empty", "");
}

export async function storeALot(cloudflare: Cloudflare, { rows, objectBytes }: { rows: number; objectBytes: number }) {
  await cloudflare.query(
    DB,
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
     INSERT INTO messages (text) SELECT 'Message ' || i || ' says ' || hex(randomblob(20)) FROM n`,
  );
  await putObject(cloudflare, "large.bin", Buffer.alloc(objectBytes, hash("sha512", "large", "buffer").subarray(1)));
}

async function everyItem(cloudflare: Cloudflare, store: string, list: string, read: string) {
  const listed = await cloudflare.data(store, list, {});
  const items = [];
  for (const item of listed.keys ?? listed.objects) {
    items.push({ ...item, value: hash("sha256", await cloudflare.data(store, read, item.name ?? item.key)) });
  }
  return items;
}

/** All that the stand-in's stores hold, read without any of the backup's code. */
export async function everythingIn(cloudflare: Cloudflare) {
  const rows = (sql: string) => cloudflare.query(DB, sql);
  return {
    schema: await rows("SELECT name, sql FROM sqlite_master WHERE name NOT GLOB '_cf_*' ORDER BY name"),
    messages: hash("sha256", JSON.stringify(await rows("SELECT * FROM messages ORDER BY id"))),
    odd: await rows("SELECT id, twice, typeof(value), hex(substr(quote(value), 1, 60)), length(hex(value)) FROM odd"),
    tags: await rows("SELECT * FROM tags"),
    trail: await rows("SELECT rowid, * FROM trail"),
    found: await rows("SELECT rowid FROM search('blue')"),
    counters: await rows("SELECT * FROM sqlite_sequence ORDER BY name"),
    keys: await everyItem(cloudflare, KV, "listKeys", "readValue"),
    objects: await everyItem(cloudflare, R2, "listObjects", "readObject"),
  };
}
