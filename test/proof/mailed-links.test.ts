import { afterAll, expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { openProver } from "../../src/proof/prover.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import { type Edit, scopeOf, shedApp } from "../support/proof-subjects.ts";
import { shedSpec } from "../support/shed-spec.ts";

const prover = openProver({ env: process.env, browser: false });
afterAll(() => prover.close());

/** The sheds, with sign-in by a link that is mailed as a form. */
const MAIL = `import { cookie, json, randomToken } from "./factory/http.js";

export async function ask({ env, url, body }) {
  const token = randomToken();
  await env.SESSIONS.put("link " + token, String(body.email));
  const mail = { to: body.email, text: "Open " + url.origin + "/enter/" + token + " now" };
  await fetch("https://mail.example.com/send", { method: "POST", body: new URLSearchParams(mail) });
  return json({ from: env.OWNER });
}

export async function enter({ env, params }) {
  const email = await env.SESSIONS.get("link " + params.token.slice(0, 64));
  if (!email) return json({}, 404);
  const token = randomToken();
  await env.SESSIONS.put(token, email);
  return json({ email }, 200, { "Set-Cookie": cookie("session", token) });
}
`;

const body = { kind: "json", maxBytes: 200, fields: [{ name: "email", type: "string" }] };
const blueprint = blueprintSchema.parse({
  ...shedSpec.blueprint,
  secrets: [...shedSpec.blueprint.secrets, { name: "OWNER", kind: "email", purpose: "The owner's address" }],
  routes: [
    ...shedSpec.blueprint.routes,
    { id: "ask", method: "POST", path: "/api/links", handler: "src/mail.js#ask", body, statuses: [200], does: "Mails" },
    {
      id: "enter",
      method: "GET",
      path: "/enter/:token",
      handler: "src/mail.js#enter",
      statuses: [200, 404],
      does: "In",
    },
  ],
});

const ask = (email: string) => ({ http: "POST /api/links", route: "ask", json: { email }, expect: { status: 200 } });
const link = { link: { from: "form.text", re: "http\\S+" } };
const shed = shedSpec.scenarios.find(({ kind }) => kind === "seed")?.steps.slice(1) ?? [];

const scenarioOf = (steps: object[]) =>
  scenarioSchema.parse({
    id: "mailed",
    name: "Signs in by a mailed link",
    mocks: { mail: { match: "POST https://mail.example.com/send", replies: [{ status: 200 }] } },
    steps,
  });

const signsIn = (email: string) => [
  ask(email),
  ask("someone-else@example.com"),
  { calls: "mail", where: { form: { to: email } }, expect: { $len: 1 }, save: link },
  { http: "GET {{link}}", route: "enter", expect: { status: 200, json: { email } } },
  ...shed,
];

function check(steps: object[], edits: Edit[] = []) {
  const scenario = scenarioOf(steps);
  expect(checkSteps(scenario, blueprint)).toEqual([]);
  const subject = shedApp({ edits, files: { "src/mail.js": MAIL }, spec: { blueprint, scenarios: [scenario] } });
  return prover.check(subject, scopeOf(subject, { routes: ["add-tool"] }));
}

test("a scenario follows a mailed link, and so do the probes; the owner's address in an answer is no leak", async () => {
  const proof = await check(signsIn("kim@example.com"));
  expect([proof.findings, proof.notes.filter((note) => /outsider|markup/.test(note))]).toEqual([[], []]);
  expect(proof.probes.map(({ id }) => id)).toEqual(expect.arrayContaining(["outsider-add-tool", "markup-mailed"]));
});

test("an outsider who signs in by mail finds another tenant's records open", async () => {
  const { probes } = await check(signsIn("kim@example.com"), [["AND keeper = ?", "AND ? IS NOT NULL"]]);
  expect(probes.filter(({ passed }) => !passed)).toMatchObject([{ id: "outsider-add-tool" }]);
});

test("an account that a setting names is not taken for its own outsider", async () => {
  const proof = await check(signsIn("{{secret.OWNER}}"));
  expect(proof.findings).toEqual([]);
  expect(proof.probesNotRun).toContainEqual(expect.objectContaining({ id: "outsider-add-tool" }));
});

test("a crowd signs in, each by a link of its own", async () => {
  const email = "p{{i}}@example.com";
  const proof = await check([
    { ...ask(email), times: 12 },
    { calls: "mail", times: 12, where: { form: { to: email } }, save: { "link{{i}}": link.link } },
    { times: 12, as: "p{{i}}", http: "GET {{link{{i}}}}", route: "enter", expect: { json: { email } } },
  ]);
  expect(proof).toMatchObject({ findings: [], scenarios: [{ status: "passed" }] });
});

test("a value that no call holds fails the scenario, which shows what was sent", async () => {
  const { findings } = await check([
    ask("kim@example.com"),
    { calls: "mail", where: { form: { to: "x" } }, save: link },
  ]);
  expect(findings).toMatchObject([{ message: expect.stringMatching(/save\.link.*of which 0 fit.*The latest/s) }]);
});

test.each([
  { step: { calls: "mail" }, code: "no_expectation" },
  { step: { calls: "mail", save: { link: "cookie.session" } }, code: "bad_capture" },
  { step: { calls: "mail", where: { url: "{{nothing}}" }, save: link }, code: "unknown_variable" },
])("the gates refuse $step as $code", ({ step, code }) => {
  expect(checkSteps(scenarioOf([step]), blueprint)).toMatchObject([{ code }]);
});
