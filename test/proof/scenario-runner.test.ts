import { afterAll, beforeAll, expect, test } from "vitest";
import { runSmoke } from "../../src/proof/scenario/live.ts";
import { withDeadline } from "../../src/proof/scenario/patience.ts";
import { openPlayback } from "../../src/proof/scenario/playback.ts";
import { withBody } from "../../src/proof/scenario/request.ts";
import { type RunOptions, runScenario } from "../../src/proof/scenario/runner.ts";
import { findVacuous } from "../../src/proof/scenario/vacuity.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import {
  addParcel,
  depotBlueprint as blueprint,
  type Depot,
  listParcels,
  openDepot,
  scenarioOf,
  signIn,
  whoAmI,
} from "../support/depot.ts";

let depot: Depot;
beforeAll(async () => {
  depot = await openDepot();
});
afterAll(() => depot.close());

const run = (steps: unknown[], rest?: object, options?: Partial<RunOptions>) =>
  runScenario(scenarioOf(steps, rest), { app: depot.app, blueprint, seed: "seed", ...options });

const misc = (what: string, expected: object = { status: 200 }, rest: object = {}) => ({
  http: `POST /api/misc/${what}`,
  route: "misc",
  expect: expected,
  ...rest,
});
const claims = (query: string) => ({
  together: 5,
  as: "person{{i}}",
  http: `POST /api/parcels/1/claim${query}`,
  route: "claim",
  expect: {
    tally: [
      { count: 1, status: 200 },
      { count: 4, status: 409 },
    ],
  },
});
const notice = {
  http: "POST /api/notices",
  route: "notify",
  raw: '{ "box":  7 }',
  headers: { "X-Mac": { $hmac: "{{body}}", key: "{{secret.DEPOT_KEY}}", prefix: "v1=" } },
  expect: { status: 202 },
};
const courier = (...replies: object[]) => ({
  mocks: { courier: { match: "POST https://courier.example.com/*", replies } },
});
const bell = (ws: string, room: string, expected: object = { json: { hello: true } }) => ({
  ws,
  open: `/api/bell/${room}`,
  route: "listen",
  expect: expected,
});
const photo = (size: number, status: number) => ({
  http: "POST /api/photo",
  route: "put-photo",
  multipart: { file: { filename: "Été (2).png", content: { $bytes: size, seed: 1 } } },
  expect: status === 201 ? { status, json: { name: "Été (2).png" } } : { status },
});
const getPhoto = (seed: number) => ({
  http: "GET /api/photo",
  route: "get-photo",
  expect: { body: { $bytes: 70_000, seed } },
});

test.each([
  {
    name: "saves, tables, repeats and a restart",
    steps: [
      addParcel("{{fresh.a}}", { save: { link: "json.link", id: { from: "header.Location", re: "/(\\d+)" } } }),
      addParcel("{{row.label}}", { each: [{ label: "" }, { label: null }], expect: { status: 400 } }),
      addParcel("box {{i}}", { times: 2, save: { "id{{i}}": "json.id" } }),
      { restart: true },
      listParcels([{ id: "{{id2}}", label: "box 2" }, { id: "{{id1}}" }, { label: "{{fresh.a}}" }], {
        http: "GET {{link}}",
      }),
      { http: "DELETE /api/parcels/{{id}}", route: "remove-parcel", expect: { status: 204 } },
      { store: "DB", table: "parcels", expect: { count: 2, text: { $not: { $contains: "{{fresh.a}}" } } } },
      { logs: "all", expect: { $contains: "added 3" } },
    ],
  },
  {
    name: "cookie jars that follow the world's clock",
    rest: { actors: { ann: {}, bob: {} } },
    steps: [
      signIn("ann", { cookies: { "*": { httpOnly: true, secure: true, sameSite: "Lax", maxAge: 3600 } } }),
      whoAmI("bob"),
      { copyActor: "ann", to: "thief" },
      { advance: "50m" },
      whoAmI("thief", "ann"),
      { advance: "11m" },
      whoAmI("ann"),
    ],
  },
  { name: "a safe claim under a race", steps: [addParcel("a"), claims("")] },
  {
    name: "cron apart from the clock",
    steps: [addParcel("old"), { advance: "2h" }, addParcel("new"), listParcels({ $len: 2 })].concat([
      { cron: "0 * * * *" },
      listParcels([{ label: "new" }]),
    ]),
  },
  {
    name: "uploads, and one that is refused before it is all sent",
    steps: [photo(70_000, 201), photo(26_000_000, 413), getPhoto(1), { store: "PHOTOS", expect: { count: 1 } }],
  },
  {
    name: "signatures, mocks and retries",
    rest: courier({ status: 503 }, { fail: "refuse" }, { fail: "hang" }, { status: 204 }),
    steps: [
      notice,
      listParcels({ $len: 1 }, { within: "5s" }),
      { advance: "5m" },
      { calls: "courier", expect: [{ text: '{ "box":  7 }', headers: { "X-Try": 1 } }] },
      { advance: "3h" },
      { calls: "courier", expect: { $len: 4, $every: { headers: { "x-mac": { $hmac: "{{body}}", key: "shared" } } } } },
    ],
  },
  {
    name: "WebSockets",
    steps: [
      bell("a", "one"),
      bell("b", "one"),
      bell("other", "two"),
      bell("refused", "locked", { status: 403 }),
      { ws: "a", send: "ding", drop: true, expect: { json: { rang: "ding" } } },
      { ws: "b", within: "1s", expect: { json: { rang: "ding" } } },
      { ws: "other", silent: "1s" },
    ],
  },
  {
    name: "Workers AI, an unset secret and the Origin header",
    rest: {
      secrets: { DEPOT_KEY: null },
      mocks: { model: { match: "AI", replies: [{ json: { response: "brown" } }] } },
    },
    steps: [
      misc("describe", { json: { response: "brown" } }),
      { calls: "model", expect: [{ json: { prompt: "a box" } }] },
      misc("echo", { json: { origin: "{{origin}}", hasKey: false } }, { keep: "first" }),
      { parallel: [misc("a"), misc("b")], expect: { sameAs: "first" } },
      misc("echo", { json: { origin: null } }, { headers: { Origin: null } }),
    ],
  },
])("passes the gates and the app: $name", async ({ steps, rest }) => {
  expect(checkSteps(scenarioOf(steps, rest), blueprint)).toEqual([]);
  const { status, failure } = await run(steps, rest);
  expect({ status, failure }).toEqual({ status: "passed" });
});

test.each([
  { name: "a planted race", steps: [addParcel("a"), claims("?racy")], code: "expectation_failed" },
  { name: "other bytes", steps: [photo(70_000, 201), getPhoto(2)], code: "expectation_failed" },
  { name: "what never comes", steps: [listParcels({ $len: 1 }, { within: "1h" })], code: "expectation_failed" },
  { name: "a missing value", steps: [addParcel("a", { save: { id: "json.nope" } })], code: "expectation_failed" },
  {
    name: "a broken silence",
    steps: [bell("a", "one"), bell("b", "one"), { ws: "a", send: "ding" }, { ws: "b", silent: "1s" }],
    code: "expectation_failed",
  },
  { name: "an undeclared status", steps: [misc("teapot", { status: { $gte: 200 } })], code: "undeclared_status" },
  { name: "a throw after the answer", steps: [misc("late-throw")], code: "uncaught_exception" },
  { name: "a call with no mock", steps: [misc("call-out")], code: "unmocked_call" },
  {
    name: "a saved URL of another host",
    steps: [
      addParcel("https://example.com/", { save: { url: "json.label" } }),
      listParcels([], { http: "GET {{url}}" }),
    ],
    code: "foreign_url",
  },
])("fails on $name", async ({ steps, code }) => {
  expect((await run(steps)).failure).toMatchObject({ code, step: steps.length });
});

test("a failure gives the request, the path that differs and the Worker's log", async () => {
  const { failure } = await run([addParcel("red"), listParcels([{ label: "blue" }])]);
  expect(failure).toMatchObject({
    request: expect.stringContaining("GET /api/parcels"),
    expected: 'json.parcels.0.label: "blue"',
    actual: expect.stringContaining('json.parcels.0.label: "red"'),
    log: ["log: added 1"],
  });
});

test("an upgrade needs an earlier version, and a browser step needs a browser", async () => {
  const steps = [addParcel("kept", { route: "gone" }), { upgrade: true }, listParcels([{ label: "kept" }])];
  expect((await run(steps, { kind: "upgrade" }, { previous: depot.app })).status).toBe("passed");
  expect((await run(steps, { kind: "upgrade" })).status).toBe("skipped");
  expect((await run([{ browser: [{ goto: "/" }], pages: ["home"] }])).status).toBe("skipped");
});

test("a missed deadline abandons the world, and the scenario is tried once more", async () => {
  const calls: string[] = [];
  const open: Depot["app"]["open"] = async (options) => {
    const world = await depot.app.open(options);
    const isFirst = calls.push("open") === 1;
    const stuck = () => withDeadline("Settling", 1, new Promise<void>(() => {}));
    const abandon = () => world.abandon().then(() => void calls.push("abandon"));
    return isFirst ? { ...world, settle: stuck, abandon } : world;
  };
  const { status } = await run([addParcel("a"), listParcels({ $len: 1 })], {}, { app: { ...depot.app, open } });
  expect({ status, calls }).toEqual({ status: "passed", calls: ["open", "abandon", "open"] });
});

test("a session stops before a request, which can be altered, signed again and sent as another", async () => {
  const scenario = scenarioOf([signIn("ann"), whoAmI("ann", "ann"), notice], courier({ status: 200 }));
  const session = await openPlayback(scenario, { open: (options) => depot.app.open(options), blueprint, seed: "seed" });
  try {
    await session.runUntil(1);
    expect(session.resolve().headers.cookie).toBe("__Host-who=ann");
    expect((await session.send(session.asActor(session.resolve(), "stranger"))).status).toBe(401);
    session.accept();
    const body = { kind: "raw", bytes: Buffer.from("altered") } as const;
    expect((await session.send({ ...session.resolve(), body })).status).toBe(401);
    expect((await session.send(withBody(session.resolve(), body))).status).toBe(202);
  } finally {
    await session.close();
  }
});

test("only a harmless smoke scenario runs against a live address", async () => {
  const world = await depot.app.open({ secrets: {} });
  const smoke = (step: object) => runSmoke(scenarioOf([step], { kind: "smoke" }), blueprint, world.url);
  expect((await smoke(listParcels({ $type: "array" }))).status).toBe("passed");
  await expect(smoke(addParcel("a"))).rejects.toMatchObject({ code: "smoke_not_safe" });
  await world.close();
  expect((await smoke(listParcels([]))).failure?.code).toBe("no_answer");
});

test.each([
  { name: "a bare 200", steps: [misc("a")], answer: "200" },
  { name: "a bare 404", steps: [misc("a", { status: 404 })], answer: "404" },
  {
    name: "a page that is only opened",
    steps: [misc("a"), { browser: [{ goto: "/" }], pages: ["home"] }],
    answer: "200",
  },
  { name: "a refusal beside a success", steps: [misc("a"), misc("b", { status: 404 })] },
  { name: "content", steps: [listParcels([])] },
  { name: "a socket", steps: [bell("a", "one")] },
  { name: "a page that is looked at", steps: [{ browser: [{ see: "Depot" }], pages: ["home"] }] },
])("vacuity of $name", async ({ steps, answer }) => {
  const messages = (await findVacuous([scenarioOf(steps)], blueprint, "seed")).map(({ message }) => message);
  expect(messages).toEqual(answer ? [expect.stringContaining(`answers ${answer}`)] : []);
});
