import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { KIT, KIT_PARTS } from "../../src/domain/kit.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { AppSpec } from "../../src/domain/spec.ts";

const email = { name: "email", type: "string", required: true, maxLength: 200 };
const password = { name: "password", type: "string", required: true, maxLength: 200, sensitive: "password" };
const body = (...fields: object[]) => ({ kind: "json", maxBytes: 4000, fields });

function route(id: string, line: string, handler: string, statuses: number[], rest: object = {}): object {
  const [method, path] = line.split(" ");
  return { id, method, path, handler: `src/${handler}`, statuses, does: id, ...rest };
}

const tables = [
  { name: "people", columns: ["id TEXT PRIMARY KEY", "email TEXT NOT NULL UNIQUE", "password_hash TEXT NOT NULL"] },
  { name: "notes", columns: ["id TEXT PRIMARY KEY", "owner TEXT NOT NULL", "title TEXT NOT NULL", "stars REAL"] },
  ...KIT_PARTS.flatMap((part) => KIT[part].table ?? []),
];

export const NOTEBOOK_SCHEMA = tables
  .map(({ name, columns }) => `CREATE TABLE ${name} (${columns.join(", ")});\n`)
  .join("");

const blueprint = blueprintSchema.parse({
  kit: KIT_PARTS,
  libraries: ["charts", "icons"].map((name) => ({ name, for: "pages" })),
  bindings: [{ name: "DB", kind: "d1", purpose: "People and notes" }],
  tables: tables.map((table) => ({ ...table, task: "api" })),
  outbound: ["mail.example"],
  middleware: "src/accounts.js#middleware",
  schemes: [
    {
      name: "person",
      credential: "cookie",
      carrier: "session",
      guard: "src/accounts.js#requirePerson",
      refusals: [401, 403],
      does: "Admits those who are signed in",
    },
  ],
  routes: [
    route("join", "POST /api/people", "accounts.js#join", [201, 403, 409], { body: body(email, password) }),
    route("sign-in", "POST /api/session", "accounts.js#signIn", [200, 401, 403], { body: body(email, password) }),
    route("sign-out", "DELETE /api/session", "accounts.js#signOut", [204], { scheme: "person" }),
    route("ask-reset", "POST /api/resets", "accounts.js#askReset", [202], { body: body(email) }),
    route("reset", "POST /api/password", "accounts.js#reset", [200, 410], {
      body: body({ name: "token", type: "string", required: true, sensitive: "secret" }, password),
    }),
    route("list", "GET /api/notes", "notes.js#list", [200, 400], { scheme: "person" }),
    route("add", "POST /api/notes", "notes.js#add", [201, 422], {
      scheme: "person",
      body: body(
        { name: "title", type: "text", required: true, maxLength: 80 },
        { name: "stars", type: "number", min: 1, max: 5 },
      ),
    }),
    route("remove", "DELETE /api/notes/:id", "notes.js#remove", [204, 404], { scheme: "person", scope: "user" }),
  ],
  pages: [
    {
      id: "home",
      path: "/",
      file: "public/index.html",
      labels: [],
      calls: ["list", "add", "remove", "sign-out"],
      does: "All",
    },
  ],
  files: ["src/accounts.js", "src/notes.js", "public/index.html", "public/notebook.js"].map((path) => ({
    path,
    task: path.startsWith("src/") ? "api" : "page",
    purpose: path,
  })),
});

/** A request to a route of the notebook. `json` is what must come back. */
function send(
  id: string,
  sent: object | undefined,
  status: number,
  { json, query = "", ...rest }: Extras = {},
): object {
  const { method, path } = blueprint.routes.find((known) => known.id === id) ?? {};
  const http = `${method} ${path?.replace(":id", "{{note}}")}${query}`;
  return { http, route: id, ...(sent && { json: sent }), expect: { status, ...(json && { json }) }, ...rest };
}
type Extras = { json?: object; query?: string } & Record<string, unknown>;

const KIM = { email: "kim@example.com", password: "rake-and-hoe" };
const RENEWED = { ...KIM, password: "spade-and-fork" };
const joins = send("join", KIM, 201, { save: { cookie: "cookie.session" } });
const adds = (title: string, stars: number | null = null) =>
  send("add", { title, stars }, 201, { save: { note: "json.id" } });
const lists = (titles: string[], extras: Extras = {}) =>
  send("list", undefined, 200, { ...extras, json: { items: titles.map((title) => ({ title })), ...extras.json } });
const oldCookieFails = send("list", undefined, 401, { headers: { cookie: "session={{cookie}}" } });
const keyed = { headers: { "idempotency-key": "one" } };
const mocks = { mail: { match: "POST https://mail.example/*", replies: [{ status: 200 }] } };
const asksForLink = [
  send("ask-reset", { email: KIM.email }, 202),
  { calls: "mail", save: { token: { from: "text", re: "([0-9a-f]{64})" } } },
];
const usesLink = (status: number, extras?: Extras) =>
  send("reset", { token: "{{token}}", password: RENEWED.password }, status, extras);
const onPage = (...browser: object[]) => ({ pages: ["home"], browser });

const TESTS: Record<string, object[]> = {
  "a session begins with the right password, and ends at sign-out or after its days": [
    joins,
    send("join", KIM, 409),
    send("sign-out", undefined, 204),
    oldCookieFails,
    send("sign-in", RENEWED, 401),
    send("sign-in", KIM, 200, { save: { cookie: "cookie.session" } }),
    lists([]),
    { advance: "25h" },
    oldCookieFails,
  ],
  "a link works once, and signs its person out everywhere": [
    joins,
    ...asksForLink,
    usesLink(200),
    usesLink(410),
    oldCookieFails,
    send("sign-in", RENEWED, 200),
  ],
  "a link lapses, and of two uses at once only one wins": [
    joins,
    ...asksForLink,
    { advance: "31m" },
    usesLink(410),
    ...asksForLink,
    usesLink(200, { together: 2, expect: { tally: [200, 410].map((status) => ({ count: 1, status })) } }),
  ],
  "fields are held to the blueprint, in plain words": [
    joins,
    send("add", { title: " " }, 400, { json: { error: "Title is required." } }),
    send("add", { title: "x".repeat(81) }, 400, { json: { error: "Title can have at most 80 characters." } }),
    send("add", { title: "x", stars: 6 }, 400, { json: { error: "Stars can be at most 5." } }),
    adds("🌱".repeat(80), 5),
    lists(["🌱".repeat(80)]),
    send("remove", undefined, 204),
    lists([]),
    adds("x\r\n".repeat(40)),
  ],
  "pages reach every row, over ties, nulls and rows that come between": [
    joins,
    ...[adds("a"), adds("b", 2), adds("c"), adds("d", 2), adds("e", 5)],
    lists(["e", "d"], { query: "?limit=2", save: { next: "json.nextCursor" } }),
    adds("f", 5),
    lists(["b", "c"], { query: "?limit=2&cursor={{next}}", save: { next: "json.nextCursor" } }),
    lists(["a"], { query: "?cursor={{next}}", json: { nextCursor: null } }),
    send("list", undefined, 400, { query: "?cursor=nonsense" }),
  ],
  "a repeated key gets the first answer": [
    joins,
    send("add", { title: "once" }, 201, { ...keyed, together: 3 }),
    send("add", { title: "other" }, 422, keyed),
    lists(["once"]),
  ],
  "only a listed origin may read, and pages carry a policy": [
    joins,
    lists([], {
      headers: { origin: "https://friend.example" },
      expect: { status: 200, headers: { "access-control-allow-origin": "https://friend.example" } },
    }),
    lists([], {
      headers: { origin: "https://stranger.example" },
      expect: { status: 200, headers: { "access-control-allow-origin": { $absent: true } } },
    }),
    {
      http: "GET /nowhere",
      route: "none",
      headers: { accept: "text/html" },
      expect: {
        status: 404,
        text: { $contains: "<h1>Page not found</h1>" },
        headers: { "content-security-policy": { $contains: "default-src 'self'" } },
      },
    },
  ],
  "a form keeps its draft, shows a refusal and sends once": [
    joins,
    onPage(
      ...[{ goto: "/" }, { see: "No notes yet." }, { click: "Add" }, { see: "Title is required." }],
      { fill: "Gate key", with: "4711" },
      ...[{ fill: "Title", with: "<b>Seeds</b>" }, { fill: "Stars", with: "4" }, { reload: true }],
      { see: { name: "Gate key", value: "" } },
      ...[{ see: { name: "Title", value: "<b>Seeds</b>" } }, { click: "Add", double: true }],
      { see: { role: "img", name: "Ratings", text: "<b>Seeds</b>: 4" } },
      { see: { name: "Title", value: "" } },
      { screenshot: "notes" },
    ),
    lists(["<b>Seeds</b>"]),
  ],
  "a list loads more, recovers from a failure and asks before it deletes": [
    joins,
    ...["Oak", "Elm", "Yew", "Fir"].map((title) => adds(title)),
    onPage(
      ...[
        { goto: "/" },
        { see: "Elm" },
        { offline: true },
        { click: "Load more" },
        { see: "Could not reach the server" },
      ],
      ...[{ offline: false }, { click: "Try again" }, { see: "Oak" }],
      { click: "Delete", in: "Yew", confirm: "dismiss" },
      { click: "Delete", in: "Elm", confirm: "accept" },
      { see: "Deleted." },
    ),
    lists(["Fir", "Yew", "Oak"]),
    onPage({ click: "Sign out" }, { see: "Signed out." }),
  ],
};

const scenarios = [
  ...Object.entries(TESTS).map(([name, steps], index) => ({
    id: `kit-${index + 1}`,
    name,
    covers: ["R1"],
    mocks,
    steps,
  })),
  { id: "seed", name: "One note", kind: "seed", steps: [joins, adds("Seeds", 3)] },
].map((scenario) => scenarioSchema.parse(scenario));

const sentences = [{ id: "S1", text: "People keep private notes." }];

/** An app that takes every part of the kit, and writes none of their jobs itself. */
export const notebookSpec: AppSpec = {
  app: "notebook",
  vision: { path: "notebook.md", text: "", specs: [], policy: "", digest: "", sentences, lastSentence: 1 },
  plan: planSchema.parse({
    summary: "A notebook.",
    requirements: [{ id: "R1", text: "People keep private notes.", sentences: ["S1"], proof: "scenario" }],
    tasks: [
      { id: "api", role: "engineer", goal: "The Worker.", requirements: ["R1"] },
      { id: "page", role: "designer", goal: "The page.", requirements: ["R1"], dependsOn: ["api"] },
    ],
  }),
  blueprint,
  scenarios,
  amendments: [],
  classMigrations: [],
};
