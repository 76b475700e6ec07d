import { join } from "node:path";
import * as fc from "fast-check";
import { convertV4MiniflareOptions, Miniflare, type RequestInit } from "miniflare";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { matchRoute } from "../../src/rules/blueprint/routes.ts";
import { libraryBlueprint, route, scaffoldOf, tempApp } from "../support/library-blueprint.ts";

const PATTERNS = [
  "GET /:name",
  "GET /:name+",
  "GET /a/*",
  "GET /a/:b",
  "GET /a/b",
  "ANY /a/b",
  "GET /:a/b",
  "POST /admin",
  "GET /a",
];
const fields = (types: Record<string, string>) =>
  Object.entries(types).map(([name, type]) => ({ name, type })) as never;
const library = libraryBlueprint();

const blueprint = blueprintSchema.parse({
  ...library,
  bindings: library.bindings.filter(({ kind }) => kind !== "ai"),
  schemes: [
    ...library.schemes,
    ...["signed", "sloppy"].map((name) => ({
      name,
      credential: "signature",
      guard: `src/test.js#${name}`,
      refusals: [401],
      does: ".",
    })),
  ],
  routes: [
    ...library.routes,
    ...PATTERNS.map((http, index) => route(`p${index}`, http, `src/test.js#p${index}`)),
    route("json", "POST /t/json", "src/test.js#echo", {
      body: {
        kind: "json",
        maxBytes: 100,
        fields: fields({ s: "text", n: "number", list: "array", constructor: "string", x: "any" }),
      },
    }),
    route("nested", "POST /t/nested", "src/test.js#echo", {
      body: { kind: "json", maxBytes: 100, fields: fields({ "user.name": "text", "items[].n": "number" }) },
    }),
    route("maybe", "GET /t/maybe", "src/test.js#echo", { scheme: library.schemes[0]?.name, signIn: "optional" }),
    route("preflight", "OPTIONS /t/maybe", "src/test.js#echo"),
    route("form", "POST /t/form", "src/test.js#echo", {
      body: { kind: "multipart", maxBytes: 2000, fields: fields({ f: "file", n: "number", list: "array" }) },
    }),
    route("signed", "POST /t/signed", "src/test.js#echo", { scheme: "signed", body: { kind: "raw", maxBytes: 10 } }),
    route("sloppy", "GET /t/sloppy/:verdict", "src/test.js#echo", { scheme: "sloppy" }),
    route("do", "GET /t/do/:what", "src/test.js#act"),
  ],
  pages: [
    { id: "admin", path: "/admin", file: "public/admin.html", labels: [], does: "." },
    { id: "book", path: "/books/:id", file: "public/admin.html", labels: [], does: "." },
  ],
});

const files = {
  ...scaffoldOf(blueprint),
  "public/admin.html": "the admin page",
  "src/auth.js": `import { bearerToken, matchesSecret } from "./factory/http.js";
    export const staff = ({ request, env }) => matchesSecret(bearerToken(request), env.STAFF_KEY);
    export const reader = () => new Response("who?", { status: 403 });`,
  "src/hooks.js": `export async function around(context, next) {
      const response = await next();
      response.headers.set("X-Around", "yes");
      return response;
    }
    export const notFound = () => new Response("nothing here", { status: 404 });
    export function onError(error, { url }) {
      if (url.search === "?styled") return new Response("Oh: " + error.message, { status: error.status });
      if (url.search === "?broken") throw new Error("onError broke");
    }`,
  "src/jobs/run-all.js": `export const sweep = ({ env, controller }) => env.CACHE.put("ran", controller.cron);
    export const remind = ({ env }) => env.CACHE.put("ran", "remind");
    export const post = ({ env }) => env.CACHE.put("ran", "post");`,
  "src/test.js": `import * as http from "./factory/http.js";
    ${PATTERNS.map((_, index) => `export const p${index} = ({ params }) => http.json({ id: "p${index}", params });`).join("\n")}
    const show = (key, value) => value instanceof File ? "file " + value.name : value instanceof Uint8Array ? [...value] : value;
    export const echo = ({ body, auth }) => new Response(JSON.stringify({ body, auth }, show));
    export const signed = async ({ rawBody }) => ({ size: (await rawBody()).length });
    export const sloppy = ({ params }) => ({ null: null, false: false })[params.verdict];
    export const act = ({ params, request }) => ({
      crash() { throw new Error("private detail"); },
      nothing() {},
      frozen: () => Response.redirect("https://example.com/"),
      redirect: () => http.redirect("https://EXAMPLE.com?q=ü%20\\r\\nX: y"),
      markup: () => http.page(http.html\`<p title="\${'"'}">\${["<", http.html\`<b>\${0}</b>\`, null, false]}</p>\`),
      cookie: () => http.json(http.getCookie(request, "a"), 200, { "Set-Cookie": http.cookie("b", "x; y", { maxAge: 0 }) }),
      secrets: () => http.json([["", ""], [undefined, undefined], ["a", "ab"], ["ab", "ac"], ["é", "é"]].map((pair) => http.matchesSecret(...pair))),
      origin: () => http.json(http.isCrossSite(request)),
      socket() {
        const pair = new WebSocketPair();
        pair[1].accept();
        pair[1].send("hello");
        return new Response(null, { status: 101, webSocket: pair[0] });
      },
    })[params.what]();`,
};

const app = tempApp(files);
const logs: string[] = [];
let runtime: Miniflare;

beforeAll(async () => {
  const { modulesRules: _, ...options } = unstable_getMiniflareWorkerOptions(
    join(app.dir, "wrangler.jsonc"),
  ).workerOptions;
  const paths = new Set(["src/index.js", ...Object.keys(files).filter((path) => /^src\/.*\.js$/.test(path))]);
  const modules = [...paths].map((path) => ({ type: "ESModule" as const, path: join(app.dir, path) }));
  const worker = { ...options, name: "library", modulesRoot: app.dir, modules, bindings: { STAFF_KEY: "key" } };
  runtime = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      handleStructuredLogs: ({ message }) => logs.push(message),
      workers: [worker],
    }),
  );
  await runtime.ready;
});

afterAll(async () => {
  await runtime.dispose();
  app.remove();
});

async function send(http: string, init: RequestInit = {}) {
  const [method, path] = http.split(" ");
  const response = await runtime.dispatchFetch(`http://library.test${path}`, { method, redirect: "manual", ...init });
  return { status: response.status, text: await response.text(), headers: Object.fromEntries(response.headers) };
}

describe("matching", () => {
  test.each([
    ["GET /x", "p0", { name: "x" }],
    ["GET /x+", "p1", { name: "x" }],
    ["GET /+", "p0", { name: "+" }],
    ["GET /caf%C3%A9%2F1", "p0", { name: "café/1" }],
    ["GET /no.asset", "p0", { name: "no.asset" }],
    ["GET /a", "p8", {}],
    ["GET /a/b", "p4", {}],
    ["PUT /a/b", "p5", {}],
    ["GET /a/c", "p3", { b: "c" }],
    ["GET /a/c/d", "p2", { "*": "c/d" }],
    ["GET /c/b", "p6", { a: "c" }],
    ["POST /admin", "p7", {}],
  ])("%s goes to %s", async (http, id, params) => {
    expect(JSON.parse((await send(http)).text)).toEqual({ id, params });
  });

  test.each([
    ["GET /admin", 200, "the admin page"],
    ["GET /books/7", 200, "the admin page"],
    ["GET /base.css", 200, "--accent"],
    ["GET /", 200, "Not built yet"],
    ["GET /favicon.ico", 204, ""],
    ["GET /x/y/z", 404, "nothing here"],
    ["GET /%E0%A4", 400, "percent-encoded"],
    ["GET /api/books/1", 501, "Not built yet"],
  ])("%s answers %i", async (http, status, text) => {
    expect(await send(http)).toMatchObject({ status, text: expect.stringContaining(text) });
  });

  test("HEAD is a GET without the body, and a wrong method is told the right ones", async () => {
    expect(await send("HEAD /x")).toMatchObject({ status: 200, text: "" });
    expect(await send("PUT /admin?styled")).toMatchObject({ status: 405, headers: { allow: "GET, HEAD, POST" } });
  });

  test("a form that is sent before its script has loaded stays on its page", async () => {
    expect(await send("POST /books/1", { headers: { accept: "text/html" } })).toMatchObject({ status: 204 });
    expect(await send("POST /books/1")).toMatchObject({ status: 405 });
  });

  test("the gates' matcher agrees with the shipped router", async () => {
    const paths = fc.array(fc.constantFrom("a", "b", "c+", "+", "admin", "base.css", "%61", "%zz", ""), {
      minLength: 1,
      maxLength: 3,
    });
    const agrees = fc.asyncProperty(fc.constantFrom("GET", "POST"), paths, async (method, parts) => {
      const path = `/${parts.join("/")}`;
      const { text } = await send(`${method} ${path}`);
      const match = matchRoute(blueprint, method, path);
      expect(text.startsWith('{"id"') ? JSON.parse(text) : undefined).toEqual(
        match && { id: match.route.id, params: match.params },
      );
    });
    await fc.assert(agrees, { seed: 1, numRuns: 80 });
  });
});

describe("bodies", () => {
  test.each([
    ['{"s":"a","n":null,"x":[],"other":1}', 200, '"other":1'],
    ["{}", 200, "{}"],
    ['{"s":1}', 400, "s must be a string"],
    ['{"n":"1"}', 400, "n must be a number"],
    ['{"n":1e999}', 400, "n must be a number"],
    ['{"list":{}}', 400, "list must be a list"],
    ["[]", 400, "JSON object"],
    ["null", 400, "JSON object"],
    ["{", 400, "not valid JSON"],
    ["", 400, "not valid JSON"],
    [`{"s":"${"x".repeat(92)}"}`, 200, "xxx"],
    [`{"s":"${"x".repeat(93)}"}`, 413, "100 bytes"],
  ])("JSON %s answers %i", async (body, status, text) => {
    expect(await send("POST /t/json", { body })).toMatchObject({ status, text: expect.stringContaining(text) });
  });

  test.each([
    ['{"user":{"name":"Kim"},"items":[{"n":1},{}]}', 200, "Kim"],
    ['{"user":null}', 200, "null"],
    ['{"user":"Kim"}', 400, "user must be an object"],
    ['{"user":{"name":7}}', 400, "user.name must be a string"],
    ['{"items":{}}', 400, "items must be a list"],
    ['{"items":[{"n":1},{"n":"2"}]}', 400, "items.1.n must be a number"],
  ])("nested JSON %s answers %i", async (body, status, text) => {
    expect(await send("POST /t/nested", { body })).toMatchObject({ status, text: expect.stringContaining(text) });
  });

  test.each([
    ["GET", "key", '{"auth":true}'],
    ["GET", "wrong", "{}"],
    ["OPTIONS", "key", "{}"],
  ])("where sign-in is optional, %s with the %s credential gets %s", async (method, key, text) => {
    const headers = { authorization: `Bearer ${key}` };
    expect(await send(`${method} /t/maybe`, { headers })).toMatchObject({ status: 200, text });
  });

  test("the limit holds for a body of unknown length", async () => {
    const body = new Blob(["x".repeat(500)]).stream();
    expect((await send("POST /t/json", { body, duplex: "half" })).status).toBe(413);
  });

  test("a client that is still sending gets the refusal, not a broken connection", async () => {
    const body = new Uint8Array(8_000_000);
    for (const [path, status] of [
      ["/t/json", 413],
      ["/api/books", 401],
      ["/t/json", 413],
    ] as const) {
      const response = await fetch(new URL(path, await runtime.ready), { method: "POST", body });
      expect([response.status, await response.json()]).toEqual([status, { error: expect.any(String) }]);
    }
  });

  const multipart = (...parts: string[]): RequestInit => ({
    headers: { "Content-Type": "multipart/form-data; boundary=B" },
    body: `${parts.map((part) => `--B\r\nContent-Disposition: form-data; ${part.replace("|", "\r\n\r\n")}\r\n`).join("")}--B--\r\n`,
  });

  test.each([
    [
      "files and strings",
      multipart('name="f"; filename="März (2).pdf"|x', 'name="n"|3', 'name="list"|a'),
      { body: { f: "file März (2).pdf", n: "3", list: ["a"] } },
    ],
    ["an empty file input", multipart('name="f"; filename=""|'), { body: {} }],
    ["text for a file", multipart('name="f"|x'), { error: "f must be a file." }],
    ["a file for a number", multipart('name="n"; filename="a"|x'), { error: "n must be a string." }],
    ["URL encoding", { body: new URLSearchParams("list=a&list=b") }, { body: { list: ["a", "b"] } }],
    ["something else", { body: "{}" }, { error: "The request body is not a valid form." }],
  ])("a form with %s", async (_, init, answer) => {
    expect(JSON.parse((await send("POST /t/form", init)).text)).toEqual(answer);
  });
});

describe("guards", () => {
  test("credentials are refused before the body is looked at", async () => {
    const body = "x".repeat(2000);
    expect((await send("POST /api/books", { body })).status).toBe(401);
    expect((await send("POST /api/books", { body, headers: { Authorization: "Bearer kex" } })).status).toBe(401);
    expect(await send("POST /api/books", { body, headers: { Authorization: "Bearer key" } })).toMatchObject({
      status: 413,
      headers: { "cache-control": "no-store" },
    });
    expect(await send("DELETE /api/books/1")).toMatchObject({ status: 403, text: "who?" });
  });

  test("a guard can read the body, within the limit, and the handler still gets it", async () => {
    expect(JSON.parse((await send("POST /t/signed", { body: "ab" })).text)).toEqual({
      body: [97, 98],
      auth: { size: 2 },
    });
    expect((await send("POST /t/signed", { body: "x".repeat(11) })).status).toBe(413);
  });

  test.each([
    ["null", 401],
    ["false", 401],
    ["undefined", 500],
  ])("a guard that returns %s admits nobody", async (verdict, status) => {
    expect((await send(`GET /t/sloppy/${verdict}`)).status).toBe(status);
  });
});

describe("answers", () => {
  test.each([
    ["crash", '{"error":"Something went wrong."}'],
    ["crash?styled", "Oh: Something went wrong."],
    ["crash?broken", '{"error":"Something went wrong."}'],
    ["nothing", '{"error":"Something went wrong."}'],
  ])("%s is a plain 500 that the middleware sees", async (what, text) => {
    expect(await send(`GET /t/do/${what}`)).toMatchObject({ status: 500, text, headers: { "x-around": "yes" } });
  });

  test("a crash is logged with its stack", async () => {
    await send("GET /t/do/crash");
    await expect
      .poll(() => logs.join("\n"), { timeout: 60_000 })
      .toMatch(/Unhandled error: Error: private detail\s+at .*test\.js/);
  });

  test("default headers reach an immutable response and leave a WebSocket working", async () => {
    expect(await send("GET /t/do/frozen")).toMatchObject({
      status: 302,
      headers: { "x-content-type-options": "nosniff" },
    });
    const { webSocket } = await runtime.dispatchFetch("http://library.test/t/do/socket", {
      headers: { Upgrade: "websocket" },
    });
    const message = new Promise((resolve) => webSocket?.addEventListener("message", ({ data }) => resolve(data)));
    webSocket?.accept();
    expect(await message).toBe("hello");
    webSocket?.close();
  });

  test.each([
    ["redirect", {}, { headers: { location: "https://EXAMPLE.com?q=%C3%BC%20%0D%0AX: y" } }],
    ["markup", {}, { text: '<p title="&quot;">&lt;<b>0</b></p>' }],
    [
      "cookie",
      { Cookie: "aa=1; a=x%3By" },
      { text: '"x;y"', headers: { "set-cookie": "b=x%3B%20y; Path=/; Secure; SameSite=Lax; HttpOnly; Max-Age=0" } },
    ],
    ["cookie", { Cookie: "a=%" }, { text: "null" }],
    ["secrets", {}, { text: "[false,false,false,false,true]" }],
    ["origin", {}, { text: "false" }],
    ["origin", { Origin: "http://library.test" }, { text: "false" }],
    ["origin", { Origin: "https://elsewhere.test" }, { text: "true" }],
  ])("the %s helper with %j", async (what, headers, answer) => {
    expect(await send(`GET /t/do/${what}`, { headers })).toMatchObject(answer);
  });
});

test("cron and queue events reach their own handlers, in any environment", async () => {
  const worker = await runtime.getWorker();
  const cache = await runtime.getKVNamespace("CACHE");
  const messages = [{ id: "1", timestamp: new Date(0), attempts: 1, body: {} }];
  await worker.scheduled({ cron: "0 3 * * *" });
  expect(await cache.get("ran")).toBe("0 3 * * *");
  await worker.queue("library-staging-slow-mail", messages);
  expect(await cache.get("ran")).toBe("post");
  await worker.queue("library-mail", messages);
  expect(await cache.get("ran")).toBe("remind");
});
