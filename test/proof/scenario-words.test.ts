import { afterAll, beforeAll, expect, test } from "vitest";
import { describeFindings } from "../../src/domain/finding.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { runScenario } from "../../src/proof/scenario/runner.ts";
import { expandSources } from "../../src/proof/suite/expand.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import { depotBlueprint as blueprint, type Depot, openDepot } from "../support/depot.ts";

const browser = createBrowserPool(process.env);
let depot: Depot;
beforeAll(async () => {
  depot = await openDepot();
});
afterAll(() => Promise.all([browser.close(), depot.close()]));

const HELPERS = `const add = (label) => visitor.post("/api/parcels", { label }).is(201);
const list = (parcels) => visitor.get("/api/parcels").is(200, { parcels });`;

async function failureOf(body: string) {
  const expanded = await expandSources(
    { "a.js": `${HELPERS} scenario("a", "A", "R1", () => { ${body} });` },
    blueprint,
  );
  const scenario = "yielded" in expanded ? expanded.yielded[0]?.scenario : undefined;
  if (!scenario) throw new Error(describeFindings("findings" in expanded ? expanded.findings : []));
  expect(checkSteps(scenario, blueprint)).toEqual([]);
  return (await runScenario(scenario, { app: depot.app, blueprint, seed: "seed", browser })).failure;
}

test("a computed check passes, and fails with what it computed", async () => {
  const failure = await failureOf(`add("a"); add("b");
    const all = list({ $len: 2 }).save("json.parcels");
    for (const total of [3, 4]) assert((rows) => rows.reduce((sum, { id }) => sum + id, 0), [all], total);`);
  expect(failure).toMatchObject({ step: 5, expected: "assert: 4", actual: "assert: 3" });
});

test("a frozen clock moves only as told, through a restart and a queue's retry", async () => {
  const failure = await failureOf(`setup({ clock: "2030-01-01T00:00:00Z", frozen: true });
    mock("out", "POST https://courier.example.com/*", { status: 500 }, { status: 200 });
    add("a"); restart(); add("b"); advance("1ms"); add("c");
    list([1, 0, 0].map((ms) => ({ at: Date.UTC(2030, 0) + ms })));
    const mac = { $hmac: "{{body}}", key: "{{secret.DEPOT_KEY}}", prefix: "v1=" };
    visitor.post("/api/notices").with({ raw: "x", headers: { "x-mac": mac } }).is(202);
    advance("599999ms"); calls("out").is({ $len: 1 });
    advance("1ms"); calls("out").is({ $len: 2 });`);
  expect(failure).toBeUndefined();
});

test("a lost answer leaves no cookie", async () => {
  const failure = await failureOf(`const signIn = () => visitor.post("/api/session", { name: "ann" });
    signIn().with({ lose: true }).is(200); visitor.get("/api/me").is(401);
    signIn().is(200); visitor.get("/api/me").is(200);`);
  expect(failure).toBeUndefined();
});

test("a page has its actor's zone, the frozen clock and storage, and can lose an answer", async () => {
  const failure = await failureOf(`setup({ clock: "2030-12-31T10:59:59.999Z", frozen: true });
    const page = actor("kiwi", { timeZone: "Pacific/Auckland" }).browse("home").goto("/").see("Year 2030");
    advance("1ms");
    page.setStorage({ draft: { n: 1 }, gone: "x" }).setStorage({ gone: null }).reload().see("Year 2031");
    page.storage({ draft: { $json: { n: 1 } }, gone: { $absent: true } });
    page.storage({ draft: { $absent: true } }, { area: "session" }).setStorage(null).storage({ $exact: {} });
    page.fill("Label", "Box").loseAnswer();
    list([]);
    page.click("Add parcel").see("Not saved");
    list([{ label: "Box" }]);
    page.click("Add parcel").see({ role: "listitem", count: 2 }).loseAnswer();`);
  expect(failure).toMatchObject({ step: 7, summary: "An answer was to be lost, but the page sent no write." });
});
