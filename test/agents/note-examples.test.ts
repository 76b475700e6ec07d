import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { allKinds } from "../../src/bindings/table.ts";
import { blueprintSchema, routeSchema } from "../../src/domain/blueprint.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { staticChecks } from "../../src/proof/static-checks.ts";
import { scaffoldOf, tempApp } from "../support/library-blueprint.ts";

const WORKER_NOTES = [
  ...["handlers", "hooks", "auth", "sessions", "tenancy", "cron", "outbound", "object-parts"],
  ...allKinds.map(({ notes }) => notes.engineer),
];

const examplesIn = (note: string): string[] =>
  [...readFileSync(packagePath("notes", `${note}.md`), "utf8").matchAll(/^```js\n(.*?)^```/gms)].map(
    (match) => match[1] ?? "",
  );

/** An example that exports nothing is the body of a handler. Only the first note spells out its imports. */
function asModule(example: string): string {
  const helpers = `import { bearerToken, HttpError, isCrossSite, matchesSecret, randomToken } from "./factory/http.js";
    const runJob = async (env, id) => {};\n`;
  if (example.startsWith("import ")) return example;
  if (/^export /m.test(example)) return helpers + example;
  return `${helpers}/** @type {Handler} */
    export async function run({ request, env, params, body, auth }) {\n${example}return new Response(); }`;
}

const kinds = { DB: "d1", CACHE: "kv", FILES: "r2", AI: "ai", LIMIT: "rate_limit" };
const blueprint = blueprintSchema.parse({
  bindings: Object.entries(kinds).map(([name, kind]) => ({ name, kind, purpose: "." })),
  secrets: [{ name: "OWNER_TOKEN", kind: "token", purpose: "." }],
  files: [{ path: "src/app.js", task: "app", purpose: "." }],
});

test.each([...WORKER_NOTES, "ui-by-hand"])("the note %s has an example", (note) => {
  expect(examplesIn(note)).not.toEqual([]);
});

test("the architect's example is a route", () => {
  const [, example = ""] =
    /^A route looks like this: `(.*)`$/m.exec(readFileSync(packagePath("notes", "architecture.md"), "utf8")) ?? [];
  expect(routeSchema.safeParse(JSON.parse(example)).error).toBeUndefined();
});

test("every example passes the checks that a builder's code must pass", async () => {
  const files = Object.fromEntries([
    ...WORKER_NOTES.flatMap((note) => examplesIn(note).map((code, n) => [`src/${note}-${n}.js`, asModule(code)])),
    ...examplesIn("ui-by-hand").map((code, n) => [`public/ui-${n}.js`, code]),
  ]);
  const app = tempApp({ ...scaffoldOf(blueprint), ...files });
  onTestFinished(app.remove);
  const findings = await staticChecks(app.dir, blueprint, { files: Object.keys(files) });
  expect(findings.map(({ message }) => message)).toEqual([]);
});
