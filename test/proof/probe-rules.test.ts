import { describe, expect, test } from "vitest";
import type { RequestSpec } from "../../src/domain/scenario.ts";
import { leak } from "../../src/proof/probes/leak.ts";
import { ownersStarts } from "../../src/proof/probes/outsider.ts";
import { mindsCase } from "../../src/proof/probes/password.ts";
import { role } from "../../src/proof/probes/role.ts";
import { taintedActions } from "../../src/proof/probes/taint.ts";
import { columnNames, compareTables } from "../../src/rules/blueprint/schema-columns.ts";
import { cheapestCover } from "../../src/rules/probes/steps.ts";
import { hasStanding, TWIN_MARK, twinOf } from "../../src/rules/probes/twin.ts";
import { liveMarkupIn, MARKUP, showsInternals } from "../../src/rules/probes/values.ts";
import { type Stored, storageLosses } from "../../src/rules/storage-loss.ts";
import { shedSpec } from "../support/shed-spec.ts";

const { blueprint } = shedSpec;

describe("tables", () => {
  test("column names are read past quotes and constraints", () => {
    const definitions = ['"Order" TEXT', "checked INTEGER", "unique_id TEXT", "UNIQUE (a, b)", "CHECK(a > 0)"];
    expect(columnNames(definitions)).toEqual(["order", "checked", "unique_id"]);
  });

  const sheds = ["id", "keeper", "name"];
  test.each<{ name: string; tables: Record<string, string[]>; says: string[] }>([
    { name: "a match, with others not yet due", tables: { sheds, tools: ["id"], d1_migrations: ["id"] }, says: [] },
    { name: "a missing table", tables: {}, says: ["do not create the table sheds"] },
    { name: "a missing column", tables: { sheds: ["id", "name"] }, says: ["lacks: keeper"] },
    { name: "an extra column", tables: { sheds: [...sheds, "size"] }, says: ["does not: size"] },
    { name: "an extra table", tables: { sheds, loans: ["id"] }, says: ["a table loans"] },
  ])("$name", ({ tables, says }) => {
    const messages = compareTables(blueprint, tables, ["sheds"]).map(({ message }) => message);
    expect(messages).toEqual(says.map((text) => expect.stringContaining(text)));
  });
});

describe("loss across an upgrade", () => {
  const stored = (rows: Record<string, unknown>[] | null, keys: Record<string, string> = { k: "v" }): Stored => ({
    d1: { DB: rows ? { pets: { columns: Object.keys(rows[0] ?? {}), rows } } : {} },
    kv: { CACHE: keys },
    r2: {},
    durableObjects: {},
  });
  const [cat, dog] = [
    { id: 1, kind: "cat" },
    { id: 2, kind: "dog" },
  ];

  test.each<{ name: string; after: Stored; permitted?: string[]; lost: [string, boolean][] }>([
    {
      name: "new columns, rows and order",
      after: stored([dog, cat, cat].map((row) => ({ ...row, age: 0 }))),
      lost: [],
    },
    { name: "a row", after: stored([cat]), lost: [["pets", false]] },
    { name: "a table", after: stored(null), lost: [["pets", false]] },
    { name: "a column", after: stored([{ id: 1 }, { id: 2 }]), lost: [["pets.kind", false]] },
    { name: "a value", after: stored([cat, { id: 2, kind: "DOG" }]), lost: [["pets.kind", false]] },
    {
      name: "swapped values",
      after: stored([
        { ...cat, id: 2 },
        { ...dog, id: 1 },
      ]),
      lost: [["pets", false]],
    },
    { name: "a key", after: stored([cat, dog], {}), lost: [["CACHE", false]] },
    { name: "a permitted table", after: stored(null), permitted: ["Pets"], lost: [["pets", true]] },
    {
      name: "a row, when only a column may go",
      after: stored([{ id: 1 }]),
      permitted: ["pets.kind"],
      lost: [["pets", false]],
    },
  ])("$name", ({ after, permitted = [], lost }) => {
    expect(storageLosses(stored([cat, dog]), after, permitted).map((loss) => [loss.what, loss.permitted])).toEqual(
      lost,
    );
  });
});

test.each([
  { html: `<p>${MARKUP}</p>`, live: true },
  { html: `<a title="x'"zq=&lt;zq-x&gt;">`, live: true },
  { html: `<a title='x'&quot;zq=&lt;zq-x&gt;'>`, live: true },
  { html: `<script>const name = "${MARKUP}";</script>`, live: true },
  { html: `<script>const name = ${JSON.stringify(MARKUP).replace("<", "\\u003c")};</script>`, live: false },
  { html: `<a title="x'&quot;zq=&lt;zq-x&gt;">'"zq=&lt;zq-x&gt;</a>`, live: false },
  { html: `<a title="&#39;&quot;zq=&lt;zq-x&gt;">`, live: false },
])("markup in $html is live: $live", ({ html, live }) => {
  expect(liveMarkupIn(html) !== undefined).toBe(live);
});

test.each([
  { text: "TypeError: x\n    at save (src/pets.js:12:5)", shows: true },
  { text: '{"error":"D1_ERROR: no such table"}', shows: true },
  { text: "We open at 10:30:00. See app.js", shows: false },
])("internals in $text: $shows", ({ text, shows }) => {
  expect(showsInternals(text)).toBe(shows);
});

test("a cover takes the cheap candidates that meet every goal", () => {
  const [both, first, second] = [
    { goals: ["a", "b"], cost: 200 },
    { goals: ["a"], cost: 2 },
    { goals: ["b"], cost: 3 },
  ];
  expect(cheapestCover([both, first, second])).toEqual([first, second]);
});

describe("the outsider", () => {
  test("has names, variables and fresh values of its own, and the same secrets", () => {
    const spec: RequestSpec = {
      http: "POST /api/sheds/{{shed}}/tools",
      route: "add-tool",
      as: "kim",
      json: { email: "Kim@example.com", name: "{{fresh.name}}", size: "large", key: "{{secret.KEY}}" },
      save: { tool: "json.id" },
    };
    const scenario = { id: "s", name: "s", kind: "test" as const, covers: [], steps: [] };
    expect(twinOf(scenario, [spec], blueprint).own(spec)).toEqual({
      http: "POST /api/sheds/{{twin_shed}}/tools",
      route: "add-tool",
      as: "twin_kim",
      json: { email: `${TWIN_MARK}Kim@example.com`, name: "{{fresh.name.twin}}", size: "large", key: "{{secret.KEY}}" },
      save: { twin_tool: "json.id" },
    });
  });

  const make = { as: "kim", http: "POST /clubs", route: "make", save: { club: "json.id", pass: "json.pass" } };
  const redeem = { as: "lee", http: "POST /passes/{{pass}}", route: "redeem" };
  const read = (as: string): RequestSpec => ({ as, http: "GET /clubs/{{club}}", route: "read" });
  test.each([
    { name: "whoever made the record", specs: [make, read("kim")], standing: true },
    { name: "a member who has joined", specs: [make, redeem, read("lee")], standing: true },
    { name: "someone who was only handed a link", specs: [make, redeem], standing: false },
  ])("is compared with $name: $standing", ({ specs, standing }) => {
    expect(hasStanding(specs, "tenant")).toBe(standing);
  });
});

test("the markup replay leaves a text alone that fills its field", () => {
  const routes = [{ id: "add", body: { fields: [{ name: "note", type: "text", maxLength: 50 }] } }];
  const browser = ["é".repeat(50), "short"].map((text) => ({ fill: "Note", with: text }));
  const typing = { routes, pages: [{ id: "shed", calls: ["add"] }] };
  expect(taintedActions({ pages: ["shed"], browser }, typing, new Set()).map((action) => action.with)).toEqual([
    "é".repeat(50),
    `short${MARKUP}`,
  ]);
});

test("the markup replay waits for people's texts, and not for counts of requests that it sent only once", () => {
  const browser = [{ see: "Spade" }, { see: "17 loans" }, { see: { text: "17" }, in: "Spade" }, { see: "Plot 9" }];
  expect(taintedActions({ pages: ["shed"], browser }, blueprint, new Set(["Spade", "Plot 9"]))).toEqual([
    { see: `Spade${MARKUP}` },
    { see: `Spade${MARKUP}` },
    { see: `Plot 9${MARKUP}` },
  ]);
});

test.each([
  { email: "xxxxxxxxxxxx@b", answer: "xxxxxxxxxxxx@b", leaks: [] },
  { email: "ann@example.org", answer: "xxxxxxxxxx", leaks: ["the password sent to join is in an answer"] },
])(
  "a password that shows as $answer, sent with the private address $email, gives $leaks",
  ({ email, answer, leaks }) => {
    const fields = [
      { name: "email", type: "string", sensitive: "private" },
      { name: "password", type: "text", sensitive: "password" },
    ];
    const routes = [{ id: "join", body: { kind: "json", fields } }];
    const body = { kind: "json", value: { email, password: "xxxxxxxxxx" } };
    const request = { route: "join", method: "POST", path: "/join", actor: "ann", headers: {}, body };
    const sent = [{ request, response: { status: 201, headers: {}, setCookies: [], text: answer } }];
    const transcripts = [{ sent, records: [], logs: [], secrets: {} }];
    const [{ run }] = leak.derive({
      blueprint: { routes, schemes: [], secrets: [] },
      dir: import.meta.dirname,
      transcripts,
    });
    expect(run.breaches.map(({ change }) => change)).toEqual(leaks);
  },
);

test.each([
  { shownBy: ["POST /invitations"], secrets: {}, leaks: [] },
  { shownBy: ["POST /invitations", "GET /invitations"], secrets: {}, leaks: ["GET /invitations"] },
  { shownBy: ["GET /invitations"], secrets: {}, leaks: ["GET /invitations"] },
  { shownBy: ["POST /invitations"], secrets: { KEY: "yyyyyyyyyy" }, leaks: ["POST /invitations"] },
])(
  "a token that $shownBy show before it is sent, beside the secrets $secrets, leaks in $leaks",
  ({ shownBy, secrets, leaks }) => {
    const routes = [
      { id: "join", body: { kind: "json", fields: [{ name: "token", type: "string", sensitive: "secret" }] } },
    ];
    const exchange = (line: string, text: string, more = {}) => {
      const [method, path] = line.split(" ");
      const request = { method, path, actor: "ann", headers: {}, body: { kind: "none" }, ...more };
      return { request, response: { status: 200, headers: {}, setCookies: [], text } };
    };
    const token = "y".repeat(10);
    const sent = [
      ...shownBy.map((line) => exchange(line, token)),
      exchange("POST /join", "", { route: "join", body: { kind: "json", value: { token } } }),
    ];
    const [{ run }] = leak.derive({
      blueprint: { routes, schemes: [], secrets: [] },
      dir: import.meta.dirname,
      transcripts: [{ sent, records: [], logs: [], secrets }],
    });
    expect(run.breaches.map(({ request }) => request)).toEqual(leaks.map((line) => expect.stringContaining(line)));
  },
);

test("an outsider probe starts from a member's request, and never from one with the owner's key", () => {
  const route = { id: "list", method: "GET", path: "/list", scheme: "either", scope: "user" };
  const schemes = [{ name: "either", credential: "bearer", refusals: [401] }];
  const scenario = { steps: [] };
  const sent = ["the-key", "a-token"].map((token) => ({
    scenario,
    index: 0,
    instance: 0,
    spec: { http: "GET /list", route: "list" },
    request: {
      route: "list",
      method: "GET",
      path: "/list",
      headers: { authorization: `Bearer ${token}` },
      body: { kind: "none" },
    },
    response: { status: 200 },
  }));
  const transcripts = [{ scenario, sent, secrets: { KEY: "the-key" } }];
  const starts = ownersStarts({ blueprint: { routes: [route], schemes, secrets: [] }, transcripts }, route);
  expect(starts.map(({ start }) => start)).toEqual([sent[1]]);
});

test("a request that was refused for coming from another site shows nobody to lack a role", async () => {
  const route = { id: "hide", method: "POST", path: "/hide", scheme: "staff", roles: ["manager"] };
  const schemes = [{ name: "staff", credential: "cookie", carrier: "sid", refusals: [401, 403] }];
  const scenario = { steps: [] };
  const sent = [
    { origin: "http://app.test", status: 200 },
    { origin: "https://other.example", status: 403 },
  ].map(({ origin, status }, index) => ({
    scenario,
    index,
    instance: 0,
    spec: { http: "POST /hide", route: "hide", as: "boss", headers: { origin } },
    request: {
      route: "hide",
      method: "POST",
      path: "/hide",
      headers: { origin, cookie: "sid=1" },
      body: { kind: "none" },
    },
    response: { status },
  }));
  const transcripts = [{ scenario, sent, scope: { origin: "http://app.test" } }];
  const [probe] = role.derive({ blueprint: { routes: [route], schemes }, routes: [route], transcripts });
  expect(await probe.run({})).toHaveProperty("notRun");
});

test.each([
  ["password", "The address is lower-cased.", true],
  ["secret", "403 unless it is the code.", true],
  ["secret", "403 unless it is the code, ignoring case.", false],
])("a %s of a route that says %j must be in its own letter case: %s", (sensitive, does, minds) => {
  expect(mindsCase({ sensitive }, { does })).toBe(minds);
});
