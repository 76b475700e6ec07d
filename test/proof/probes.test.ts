import { afterAll, describe, expect, test } from "vitest";
import type { Proof } from "../../src/domain/proof.ts";
import { openProver } from "../../src/proof/prover.ts";
import type { CheckScope, Subject } from "../../src/proof/types.ts";
import { type Edit, raffleApp, scopeOf, shedApp } from "../support/proof-subjects.ts";

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

const check = (subject: Subject, scope?: Partial<CheckScope>): Promise<Proof> =>
  prover.check(subject, scopeOf(subject, scope));

const failed = ({ probes }: Proof): string[] => probes.filter(({ passed }) => !passed).map(({ id }) => id);

type Bug = { bug: string; edits: Edit[]; scenario: string; route: string; probe: string; shows: string };

/** The scenario still passes, and the probe says what it sent and what came back. */
async function expectCaught(subject: Subject, { scenario, route, probe, shows }: Bug): Promise<void> {
  const proof = await check(subject, { scenarios: [scenario], routes: [route] });
  expect(proof.scenarios.map(({ status }) => status)).toEqual(["passed"]);
  expect(failed(proof)).toContain(probe);
  const finding = proof.findings.find(({ message }) => message.startsWith(`Probe ${probe} `));
  expect(finding).toMatchObject({ code: "probe_failed", hint: expect.stringContaining("probe_wrong") });
  expect(finding?.message).toContain(shows);
}

const WARDEN_CHECK = "matchesSecret(bearerToken(request), env.WARDEN_KEY)";
const LAX_COOKIE: Edit = ['cookie("session", token)', 'cookie("session", token, { sameSite: "None" })'];

describe("an app with accounts and tenants", () => {
  test("passes every probe when it is sound, and each kind runs", async () => {
    const proof = await check(shedApp());
    expect(proof.findings).toEqual([]);
    expect(proof.probes.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining([
        "bad_input",
        "cross_site",
        "guard",
        "leak",
        "markup",
        "outsider",
        "race",
        "restart",
        "unset_secret",
      ]),
    );
    expect(proof.probesNotRun).toEqual([]);
  });

  test("accepts a check of the origin in place of a SameSite cookie", async () => {
    const checksOrigin: Edit = [
      'const token = getCookie(request, "session");',
      'const token = request.headers.get("Sec-Fetch-Site") === "cross-site" ? null : getCookie(request, "session");',
    ];
    const proof = await check(shedApp({ edits: [LAX_COOKIE, checksOrigin] }), {
      scenarios: ["seed"],
      routes: ["add-shed"],
    });
    expect(proof.probes).toContainEqual(expect.objectContaining({ id: "cross-site-add-shed", passed: true }));
  });

  test("says so when a probe has no scenario to start from", async () => {
    const proof = await check(shedApp(), { scenarios: ["count-people"], routes: ["lend"] });
    expect(proof.probes.map(({ id }) => id)).not.toContain("outsider-lend");
    expect(proof.probesNotRun).toContainEqual(expect.objectContaining({ id: "outsider-lend", kind: "outsider" }));
  });

  test.each<Bug>([
    {
      bug: "a guard that takes a prefix",
      edits: [[WARDEN_CHECK, "!!bearerToken(request) && env.WARDEN_KEY.startsWith(bearerToken(request))"]],
      scenario: "count-people",
      route: "census",
      probe: "guard-census",
      shows: "the first half",
    },
    {
      bug: "a guard that opens when its secret is unset",
      edits: [[WARDEN_CHECK, "bearerToken(request) === String(env.WARDEN_KEY)"]],
      scenario: "count-people",
      route: "census",
      probe: "unset-secret-warden-warden-key",
      shows: "Bearer undefined",
    },
    {
      bug: "no check of who keeps the shed",
      edits: [["AND keeper = ?", "AND ? IS NOT NULL"]],
      scenario: "seed",
      route: "add-tool",
      probe: "outsider-add-tool",
      shows: "Actual: 201",
    },
    {
      bug: "another tenant's row under one's own address",
      edits: [["id = ?1 AND shed = ?2", "id = ?1 AND ?2 IS NOT NULL"]],
      scenario: "keep-tools",
      route: "label",
      probe: "outsider-label",
      shows: "under an address of their own",
    },
    {
      bug: "a search through every tenant",
      edits: [["shed = ?1 AND instr(name, ?2)", "shed = ?1 AND ?2 = '' OR ?2 <> '' AND instr(name, ?2)"]],
      scenario: "keep-tools",
      route: "list-tools",
      probe: "outsider-list-tools",
      shows: "?q=pad",
    },
    {
      bug: "an update of every tenant's rows",
      edits: [["WHERE id = ? AND lent = 0", "WHERE ? IS NOT NULL AND lent = 0"]],
      scenario: "lend-once",
      route: "lend",
      probe: "outsider-lend",
      shows: "was changed or deleted",
    },
    {
      bug: "a cookie that other sites can send",
      edits: [LAX_COOKIE],
      scenario: "seed",
      route: "add-shed",
      probe: "cross-site-add-shed",
      shows: "other-site.example",
    },
    {
      bug: "a session's cookie that scripts can read",
      edits: [['cookie("session", token)', '"session=" + token + "; Path=/; SameSite=Lax"']],
      scenario: "seed",
      route: "join",
      probe: "leak-app",
      shows: "HttpOnly",
    },
    {
      bug: "a crash on a missing field",
      edits: [["body.name?.trim()", "body.name.trim()"]],
      scenario: "seed",
      route: "add-shed",
      probe: "bad-input-add-shed",
      shows: "TypeError",
    },
    {
      bug: "text put into SQL",
      edits: [
        [
          '"INSERT INTO sheds VALUES (?, ?, ?)").bind(shed.id, context.auth, shed.name)',
          `"INSERT INTO sheds VALUES (?, ?, '" + shed.name + "')").bind(shed.id, context.auth)`,
        ],
      ],
      scenario: "seed",
      route: "add-shed",
      probe: "markup-seed",
      shows: "Actual: 500",
    },
    {
      bug: "text stored with its tags taken out",
      edits: [["return body.name;", 'return body.name.replace(/<.*>/g, "");']],
      scenario: "seed",
      route: "add-shed",
      probe: "markup-seed",
      shows: "exactly as it was typed",
    },
    {
      bug: "unescaped text in a rendered page",
      edits: [["page(html`", "page(`"]],
      scenario: "keep-tools",
      route: "add-tool",
      probe: "markup-keep-tools",
      shows: "<h1>Spade'\"zq=<zq-x>",
    },
    {
      bug: "innerHTML",
      edits: [["item.textContent", "item.innerHTML"]],
      scenario: "shed-page",
      route: "add-tool",
      probe: "markup-shed-page",
      shows: "the page /sheds/:shed",
    },
    {
      bug: "a read and then a write",
      edits: [
        ["WHERE id = ? AND lent = 0", "WHERE id = ?"],
        ['if (meta.changes === 0) throw new HttpError(409, "It', 'if (tool.lent) throw new HttpError(409, "It'],
      ],
      scenario: "lend-once",
      route: "lend",
      probe: "race-lend",
      shows: "1 × 200, 4 × 409",
    },
    {
      bug: "sessions kept in memory",
      edits: [
        ["await env.SESSIONS.put(token, id);", "join[token] = id;"],
        ["await env.SESSIONS.get(token)", "join[token]"],
      ],
      scenario: "keep-tools",
      route: "join",
      probe: "restart-join",
      shows: "401",
    },
    {
      bug: "a password stored as typed",
      edits: [["await hashOf(body.password, id)", "body.password"]],
      scenario: "seed",
      route: "census",
      probe: "leak-app",
      shows: "the table people holds",
    },
    {
      bug: "a body in the log",
      edits: [["const id = randomToken();", "console.log(JSON.stringify(body));\n  const id = randomToken();"]],
      scenario: "seed",
      route: "census",
      probe: "leak-app",
      shows: "is in the log",
    },
    {
      bug: "a secret in an answer",
      edits: [["json({ people:", "json({ key: env.WARDEN_KEY, people:"]],
      scenario: "count-people",
      route: "census",
      probe: "leak-app",
      shows: "the secret WARDEN_KEY is in an answer",
    },
  ])("catches $bug", (bug) => expectCaught(shedApp({ edits: bug.edits }), bug));
});

describe("an app with links, signatures, forms and anonymous cookies", () => {
  test("raises no false alarm", async () => {
    const proof = await check(raffleApp());
    expect(proof.findings).toEqual([]);
    expect(proof.probes.map(({ id }) => id)).toEqual(
      expect.arrayContaining(["guard-draw", "guard-sale", "guard-office", "outsider-draw", "bad-input-add-poster"]),
    );
    // A cookie that only tells browsers apart guards nothing.
    expect([...proof.probes, ...(proof.probesNotRun ?? [])].map(({ id }) => id)).not.toContain("guard-enter");
  });

  test.each<Bug>([
    {
      bug: "a host link that opens any raffle",
      edits: [
        [
          "const raffle = await find(env, params.code);",
          'const raffle = await env.DB.prepare("SELECT * FROM raffles WHERE host_key = ?").bind(params.key).first();',
        ],
      ],
      scenario: "enter-and-draw",
      route: "draw",
      probe: "outsider-draw",
      shows: "was changed or deleted",
    },
    {
      bug: "a signature that is checked only when it is there",
      edits: [['request.headers.get("X-Signature")', 'request.headers.get("X-Signature") ?? signature']],
      scenario: "signed-sale",
      route: "sale",
      probe: "guard-sale",
      shows: "no credential",
    },
    {
      bug: "a private body in the log",
      edits: [["body.length", "JSON.parse(new TextDecoder().decode(body))"]],
      scenario: "signed-sale",
      route: "start",
      probe: "leak-app",
      shows: "14 Quince Lane",
    },
    {
      bug: "a form that lets anyone in while its secret is unset",
      edits: [["!matchesSecret(body.phrase, env.OFFICE_PHRASE)", "body.phrase !== env.OFFICE_PHRASE"]],
      scenario: "office-poster",
      route: "sign-in",
      probe: "unset-secret-sign-in-office-phrase",
      shows: "no credential",
    },
    {
      bug: "an unescaped file name",
      edits: [
        ["page(html`<ul>", "page(`<ul>"],
        ["html`<li", "`<li"],
      ],
      scenario: "office-poster",
      route: "add-poster",
      probe: "markup-office-poster",
      shows: "<li title=",
    },
  ])("catches $bug", (bug) => expectCaught(raffleApp({ edits: bug.edits }), bug));
});
