import { afterAll, expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { openProver } from "../../src/proof/prover.ts";
import { type Edit, scopeOf, shedApp } from "../support/proof-subjects.ts";
import { shedSpec } from "../support/shed-spec.ts";

const prover = openProver({ env: process.env, browser: false });
afterAll(() => prover.close());

/** The sheds, where nobody signs up: the owner signs in with a secret, and makes each account. */
const STAFF = `import { cookie, getCookie, json, matchesSecret, randomToken } from "./factory/http.js";

export async function hire({ request, env, body }) {
  if ((await env.SESSIONS.get(getCookie(request, "session") ?? "none")) !== "owner") return json({}, 403);
  await env.SESSIONS.put("staff " + String(body.username).slice(0, 64), "hired");
  return json({}, 201);
}

export async function enter({ env, body }) {
  const name = String(body.username).slice(0, 64);
  const isKnown = name === "owner" ? matchesSecret(body.password, env.OWNER_PASSWORD) : await env.SESSIONS.get("staff " + name);
  if (!isKnown) return json({}, 401);
  const token = randomToken();
  await env.SESSIONS.put(token, name);
  return json({}, 200, { "Set-Cookie": cookie("session", token) });
}
`;

const fields = [
  { name: "username", type: "string" },
  { name: "password", type: "string", sensitive: "password" },
];
const route = (id: string, statuses: number[]) => ({
  ...{ id, method: "POST", path: `/api/${id}`, handler: `src/staff.js#${id}`, statuses, does: id },
  body: { kind: "json", maxBytes: 400, fields },
});
const blueprint = blueprintSchema.parse({
  ...shedSpec.blueprint,
  secrets: [...shedSpec.blueprint.secrets, { name: "OWNER_PASSWORD", kind: "token", purpose: "The owner's" }],
  routes: [...shedSpec.blueprint.routes, route("hire", [201, 403]), route("enter", [200, 401])],
});

const send = (id: string, status: number, username: string, password = "a long password") => ({
  http: `POST /api/${id}`,
  route: id,
  json: { username, password },
  expect: { status },
});
const ownerEnters = send("enter", 200, "owner", "{{secret.OWNER_PASSWORD}}");
const kimIsHired = [
  { ...ownerEnters, as: "boss" },
  { ...send("hire", 201, "kim"), as: "boss" },
  send("enter", 200, "kim"),
];
const shed = shedSpec.scenarios.find(({ kind }) => kind === "seed")?.steps.slice(1) ?? [];

async function outsiderPasses(entering: object[], edits: Edit[] = []) {
  const scenario = scenarioSchema.parse({
    id: "made",
    name: "Made",
    actors: { boss: {} },
    steps: [...entering, ...shed],
  });
  const subject = shedApp({ edits, files: { "src/staff.js": STAFF }, spec: { blueprint, scenarios: [scenario] } });
  const { scenarios, probes } = await prover.check(subject, scopeOf(subject, { routes: ["add-tool"] }));
  expect(scenarios).toMatchObject([{ status: "passed" }]);
  return probes.find(({ id }) => id === "outsider-add-tool")?.passed;
}

test.each([
  ["an outsider whose account the owner makes is kept out", kimIsHired, [], true],
  ["and finds another tenant's records open", kimIsHired, [["AND keeper = ?", "AND ? IS NOT NULL"]], false],
  ["the owner is not taken for their own outsider", [ownerEnters], [], undefined],
])("%s", async (_, entering, edits, passed) => {
  expect(await outsiderPasses(entering, edits)).toBe(passed);
});
