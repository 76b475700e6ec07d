import { afterAll, expect, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { Checkpoints } from "../../src/proof/probes/checkpoints.ts";
import { PROBE_KINDS } from "../../src/proof/probes/kinds.ts";
import { poolOf } from "../../src/proof/probes/pool.ts";
import { inPlayback } from "../../src/proof/probes/probe.ts";
import { transcribe } from "../../src/proof/probes/transcript.ts";
import { closing, inScratchFolder } from "../../src/proof/tools.ts";
import { type Edit, stallApp } from "../support/proof-subjects.ts";

const sandbox = createSandbox();
afterAll(() => sandbox.close());

/** Runs only the chosen probes, once the scenarios have passed. Gives each one's breaches as text, by its id. */
async function breachesOf(edits: Edit[], chosen: readonly string[]): Promise<Record<string, string>> {
  const { dir, spec, seed } = stallApp({ edits });
  const { blueprint } = spec;
  return closing(poolOf(await sandbox.load(dir)), (app) =>
    inScratchFolder(async (scratch) => {
      const underTest = { app, blueprint, seed, queue: <Result>(work: () => Promise<Result>) => work() };
      const transcripts = [];
      for (const scenario of spec.scenarios) {
        const played = inPlayback(underTest, scenario, (playback) =>
          playback.runUntil().then(() => transcribe(scenario, playback)),
        );
        transcripts.push(await played);
      }
      const forked = { ...underTest, checkpoints: new Checkpoints(underTest, scratch) };
      const found: Record<string, string> = {};
      for (const kind of PROBE_KINDS) {
        for (const { subject, run } of kind.derive({ spec, blueprint, dir, transcripts, routes: blueprint.routes })) {
          const id = `${kind.name.replaceAll("_", "-")}-${subject}`;
          if (!chosen.includes(id)) continue;
          const outcome = typeof run === "function" ? await run(forked) : run;
          if ("breaches" in outcome)
            found[id] = outcome.breaches.map(({ change, actual }) => `${change}: ${actual}`).join("\n");
        }
      }
      return found;
    }),
  );
}

const INSERT_WARE = ".bind(id, auth.id, title, link).run();";
const TITLE_CHECK = "!title?.trim() || [...title].length > 200";
const BATCH = "await env.DB.batch([insert, take]);";

const BUGS: [bug: string, probe: string, shows: string, ...edits: Edit[]][] = [
  [
    "a body read by a route that declares none",
    "unasked-field-order",
    "the body also has id",
    [
      "order({ env, params }) {\n  const id = randomToken();",
      "order({ env, params, request }) {\n  const { id = randomToken() } = await request.json().catch(() => ({}));",
    ],
  ],
  [
    "a check that is skipped when its query fails",
    "fault-add-photo",
    "SELECT id FROM wares WHERE id = ? fails, once: 201",
    [".bind(params.id).first();", ".bind(params.id).first().catch(() => true);"],
  ],
  [
    "an update that takes its id from the body",
    "unasked-field-edit-profile",
    "the body also has id",
    ["traderId = auth.id", "traderId = body.id ?? auth.id"],
  ],
  [
    "a sign-up that takes a role",
    "unasked-field-join",
    '"role":"admin"',
    ['hash, "trader")', 'hash, body.role ?? "trader")'],
  ],
  [
    "an owner taken from the body, if there is such an account",
    "unasked-field-add-ware",
    "an id of another account's",
    [
      "const { title, link } = body;",
      `const { title, link, traderId = auth.id } = body;
       auth = await env.DB.prepare("SELECT id FROM traders WHERE id = ?").bind(traderId).first();
       if (!auth) throw new HttpError(422, "No such trader.");`,
    ],
  ],
  [
    "a JWT with alg none",
    "forged-token-trader",
    'alg "none"',
    ["const isSigned = ", 'const isSigned = decode(head).alg === "none" || '],
  ],
  ["a JWT that never ends", "forged-token-trader", "after its exp", [" || exp * 1000 < Date.now()", ""]],
  [
    "one round of salted SHA-256",
    "password-hash-join",
    "no call of deriveBits",
    ["slowHash(body.password, salt)", 'crypto.subtle.digest("SHA-256", bytes(salt + body.password))'],
  ],
  [
    "a 422 after one field has changed",
    "refused-write-edit-ware",
    'title went from "Plum jam"',
    [
      "  if (!Number.isSafeInteger(stock)",
      'await env.DB.prepare("UPDATE wares SET title = ? WHERE id = ?").bind(title, params.id).run();\nif (!Number.isSafeInteger(stock)',
    ],
  ],
  [
    "a 201 for a failed insert",
    "fault-add-ware",
    "lost: a new entry in the table wares",
    [INSERT_WARE, INSERT_WARE.replace(";", ".catch(() => {});")],
  ],
  [
    "a 202 for a message that the queue refused",
    "fault-order",
    'status "packed"',
    ["await cancel(env, id, params.id);", ""],
  ],
  ["two writes outside a batch", "fault-order", "a change of stock", [BATCH, "await insert.run(); await take.run();"]],
  [
    "an upload that is not awaited",
    "fault-add-photo",
    "a new entry in PHOTOS",
    [
      "await env.PHOTOS.put(params.id, body.photo)",
      "await Promise.allSettled([env.PHOTOS.put(params.id, body.photo)])",
    ],
  ],
  [
    "an object that cannot be reached",
    "fault-ring",
    "BELL.ring() fails",
    ['"market").ring()', '"market").ring().catch(() => {})'],
  ],
  ["a consumer that drops a failed message", "fault-queue-pack", "still lost", ["message.retry()", "message.ack()"]],
  ["a cron that takes a 503 for a yes", "fault-cron-ship", "answered with a 503", ["if (pickup.ok) ", ""]],
  [
    "a failed read shown as a zero",
    "fault-rank",
    '{"wares":0}',
    ['.bind(auth.id).first("n")', '.bind(auth.id).first("n").catch(() => 0)'],
  ],
  [
    "a list that stops at 100",
    "growth-add-ware",
    "leaves some out",
    ["PAGE = 50", "PAGE = 100"],
    ["results.length === PAGE ? results.at(-1).rowid : null", "null"],
    ['Number(url.searchParams.get("after")) || 0', "0"],
  ],
  [
    "a bound value for each row",
    "growth-add-ware",
    "more records: 500",
    ["SELECT value FROM json_each(?)", '" + ids.map(() => "?") + "'],
    [".bind(JSON.stringify(ids))", ".bind(...ids)"],
  ],
  [
    "a query for each row",
    "growth-add-ware",
    "a call for each",
    [
      "  return json({ wares: results,",
      'for (const { id } of results) await env.DB.prepare("SELECT ?").bind(id).first();\nreturn json({ wares: results,',
    ],
  ],
  ["KV's first page taken for all", "growth-add-ware", "leaves some out", ["cursor = page.cursor;", ""]],
  [
    "a long address kept in KV metadata",
    "long-value-add-ware",
    "link of 1600 characters",
    ["}`, link)", "}`, link, { metadata: { link } })"],
  ],
  [
    "a title in Cyrillic refused",
    "long-value-add-ware",
    "title in Cyrillic",
    [TITLE_CHECK, `${TITLE_CHECK} || !/\\w/.test(title)`],
  ],
  [
    "a title cut short",
    "long-value-add-ware",
    "only a part",
    [INSERT_WARE, INSERT_WARE.replace("title", "title.slice(0, 80)")],
  ],
  [
    "a person's rank sent with max-age",
    "caching-rank",
    "max-age=300",
    ["json({ wares })", 'json({ wares }, 200, { "Cache-Control": "private, max-age=300" })'],
  ],
  ["a permanent redirect to stored data", "caching-visit", "301", ['302, { "Cache-Control": "no-store" }', "301"]],
];

test("the sound app passes each probe that a planted bug fails", async () => {
  const ids = [...new Set([...BUGS.map(([, probe]) => probe), "refused-write-edit-profile", "fault-edit-ware"])];
  expect(await breachesOf([], ids)).toEqual(Object.fromEntries(ids.map((id) => [id, ""])));
});

test.each(BUGS)("%s fails %s", async (_bug, probe, shows, ...edits) => {
  expect((await breachesOf(edits, [probe]))[probe]).toContain(shows);
});
