import { join } from "node:path";
import { nextClassMigrations } from "../../../src/cloudflare/scaffold/class-migrations.ts";
import { factoryFiles } from "../../../src/cloudflare/scaffold/scaffold.ts";
import { blueprintSchema } from "../../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../../src/domain/scenario.ts";
import type { Settings } from "../../../src/domain/settings.ts";
import { specFiles } from "../../../src/store/app/spec.ts";
import { writeFiles } from "../../../src/store/files/trees.ts";
import { shedSpec } from "../../support/shed-spec.ts";

const SOURCE = `import { DurableObject } from "cloudflare:workers";

export class Shelf extends DurableObject {
  async add(label) {
    this.ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS labels (label TEXT)");
    this.ctx.storage.sql.exec("INSERT INTO labels VALUES (?)", label);
    await this.ctx.storage.put("last", label);
  }
}

export async function stock({ env, body }) {
  const id = crypto.randomUUID();
  await env.DB.prepare("INSERT INTO jars VALUES (?, ?, ?)").bind(id, body.label, Date.now()).run();
  await env.LABELS.put(body.label, id);
  await env.PHOTOS.put(id, crypto.getRandomValues(new Uint8Array(64)));
  await env.SHELF.getByName("top").add(body.label);
  console.log("stocked", body.label);
  return Response.json({ id }, { status: 201, headers: { "set-cookie": "last=" + id + "; Path=/" } });
}

export const find = async ({ env, params, request, url }) =>
  Response.json({ id: await env.LABELS.get(params.label), cookie: request.headers.get("cookie"), query: url.search });

export async function discard({ env, params }) {
  await env.LABELS.delete(params.label);
  return new Response(null, { status: 204 });
}

export const upload = async ({ body }) => Response.json({ name: body.photo.name, size: body.photo.size });

export function echo() {
  const [client, server] = Object.values(new WebSocketPair());
  server.accept();
  server.addEventListener("message", ({ data }) => server.send(data + "!"));
  return new Response(null, { status: 101, webSocket: client });
}

export function spill({ ctx }) {
  ctx.waitUntil(Promise.reject(new Error("spilt")));
  return new Response("ok");
}

export const sweep = ({ env }) => env.DB.prepare("DELETE FROM jars").run();

export const cook = ({ request, env }) =>
  request.headers.get("authorization") === "Bearer " + env.COOK_KEY ? true : new Response(null, { status: 401 });
`;

const ref = (name: string): string => `src/pantry.js#${name}`;

function route(id: string, line: string, status: number, rest: object = {}): object {
  const [method, path] = line.split(" ");
  return { id, method, path, handler: ref(id), statuses: [status], does: `It is the ${id} route.`, ...rest };
}

const body = (kind: string, name: string, type: string): object => ({
  body: { kind, maxBytes: 100_000, fields: [{ name, type, required: true }] },
});

const blueprint = blueprintSchema.parse({
  bindings: [
    { name: "DB", kind: "d1", purpose: "Jars" },
    { name: "LABELS", kind: "kv", purpose: "Ids by label" },
    { name: "PHOTOS", kind: "r2", purpose: "Photos by id" },
    { name: "SHELF", kind: "durable_object", class: ref("Shelf"), purpose: "Labels in order" },
  ],
  secrets: [{ name: "COOK_KEY", kind: "token", purpose: "Lets the cook in" }],
  schemes: [
    { name: "cook", credential: "bearer", secret: "COOK_KEY", guard: ref("cook"), refusals: [401], does: "The cook." },
  ],
  routes: [
    route("stock", "POST /jars", 201, { scheme: "cook", ...body("json", "label", "text") }),
    route("find", "GET /jars/:label", 200),
    route("discard", "DELETE /jars/:label", 204),
    route("upload", "POST /photos", 200, body("multipart", "photo", "file")),
    route("echo", "GET /echo", 101),
    route("spill", "GET /spill", 200),
  ],
  triggers: [{ id: "sweep", kind: "cron", schedule: "0 3 * * *", handler: ref("sweep"), does: "Empties the jars." }],
  files: [{ path: "src/pantry.js", task: "all", purpose: "Everything" }],
});

export const AS_COOK = { authorization: "Bearer {{secret.COOK_KEY}}" };

const seed = scenarioSchema.parse({
  id: "seed",
  name: "Two jars",
  kind: "seed",
  actors: { cook: { headers: AS_COOK } },
  steps: ["Plums", "Beans"].map((label) => ({
    http: "POST /jars",
    route: "stock",
    as: "cook",
    json: { label },
    expect: { status: 201 },
  })),
});

/** A built app that writes random values to every kind of storage. */
export function writePantry({ out }: Settings): string {
  const dir = join(out, "pantry");
  const classMigrations = nextClassMigrations([], blueprint);
  writeFiles(dir, {
    ...factoryFiles({ app: "pantry", summary: "Keeps jars.", blueprint, classMigrations }),
    ...specFiles({ ...shedSpec, app: "pantry", blueprint, scenarios: [seed], classMigrations }),
    "src/pantry.js": SOURCE,
    "migrations/0001_jars.sql": "CREATE TABLE jars (id TEXT PRIMARY KEY, label TEXT, at INTEGER);\n",
  });
  return dir;
}
