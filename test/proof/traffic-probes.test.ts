import { afterAll, describe, expect, test, vi } from "vitest";
import type { Proof } from "../../src/domain/proof.ts";
import { openProver } from "../../src/proof/prover.ts";
import type { CheckScope } from "../../src/proof/types.ts";
import { choirSpec } from "../support/choir-spec.ts";
import { type Changes, choirApp, type Edit, scopeOf } from "../support/proof-subjects.ts";

const patience = vi.hoisted(() => ({ withSearches: Infinity }));

// So that a test of a request that hangs need not wait out the real deadline.
vi.mock(import("../../src/proof/scenario/patience.ts"), async (original) => {
  const real = await original();
  return {
    ...real,
    withDeadline: (what, ms, work) =>
      real.withDeadline(what, what.includes("&q=") ? Math.min(ms, patience.withSearches) : ms, work),
  };
});

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

function check(changes: Changes, scope?: Partial<CheckScope>): Promise<Proof> {
  const subject = choirApp(changes);
  return prover.check(subject, scopeOf(subject, scope));
}

const messageOf = ({ findings }: Proof, probe: string): string | undefined =>
  findings.find((finding) => finding.probe === probe)?.message;

const NO_CHECK_OF_SONG: Edit = [
  "  await roleIn(context, song?.choir);",
  '  if (!song) throw new HttpError(404, "No such song.");',
];
const OPEN_REDIRECT: Edit = [
  'next?.origin === url.origin ? next.pathname : "/"',
  'url.searchParams.get("next")?.match(/^\\/[\\w/.-]+$/)?.[0] ?? "/"',
];

const BUGS: { bug: string; edits: Edit[]; scenarios: string[]; route: string; probe: string; shows: string }[] = [
  {
    bug: "another tenant's id in a query, with tokens in the steps' own headers",
    edits: [['await roleIn(context, url.searchParams.get("choir"));', ""]],
    scenarios: ["songs"],
    route: "list-songs",
    probe: "outsider-list-songs",
    shows: "choir in the query",
  },
  {
    bug: "a total that counts every tenant",
    edits: [["total: results.length", 'total: await env.DB.prepare("SELECT count(*) AS n FROM songs").first("n")']],
    scenarios: ["songs"],
    route: "list-songs",
    probe: "outsider-list-songs",
    shows: "json.total still 1",
  },
  {
    bug: "another tenant's id in a nested body",
    edits: [["await roleIn(context, choir);", 'if (!choir) throw new HttpError(400, "Name a choir.");']],
    scenarios: ["songs"],
    route: "add-song",
    probe: "foreign-id-add-song",
    shows: "song.choir in the body",
  },
  {
    bug: "no check of the owner on a route that only a page calls",
    edits: [NO_CHECK_OF_SONG],
    scenarios: ["page"],
    route: "sing",
    probe: "outsider-sing",
    shows: "was changed or deleted",
  },
  {
    bug: "a count that is read and then written",
    edits: [
      [
        'sung = sung + 1 WHERE id = ? RETURNING sung").bind(',
        'sung = ? WHERE id = ? RETURNING sung").bind(song.sung + 1, ',
      ],
    ],
    scenarios: ["page"],
    route: "sing",
    probe: "lost-update-sing",
    shows: "songs.sung changed by 5",
  },
  {
    bug: "a socket that any signed-in person can open",
    edits: [["await roleIn(context, context.params.choir); // Only members listen.", ""]],
    scenarios: ["live"],
    route: "rehearse",
    probe: "outsider-rehearse",
    shows: "Actual: 101",
  },
  {
    bug: "a socket's message that is trusted",
    edits: [['typeof note === "string"', "note"]],
    scenarios: ["live"],
    route: "rehearse",
    probe: "message-rehearse",
    shows: '{"note":7}',
  },
  {
    bug: "a role that one route forgets",
    edits: [
      ["await requireLeader(context); // Only the leader clears.", "await roleIn(context, context.params.choir);"],
    ],
    scenarios: ["songs", "members"],
    route: "clear",
    probe: "role-clear",
    shows: "only for leader",
  },
  {
    bug: "a nested field's limit that is off by one",
    edits: [["title.length > 40", "title.length > 41"]],
    scenarios: ["songs"],
    route: "add-song",
    probe: "limit-add-song",
    shows: "song.title with 41 characters",
  },
  {
    bug: "a crash on a nested field that the blueprint does not declare",
    edits: [['query.bind(nick ?? "")', 'query.bind(password ? nick : "")']],
    scenarios: ["account"],
    route: "sign-in",
    probe: "bad-input-sign-in",
    shows: "without singer.nick",
  },
  {
    bug: "a nested password stored as typed",
    edits: [["await hashOf(password, id)", "password"]],
    scenarios: ["songs"],
    route: "sign-up",
    probe: "leak-app",
    shows: "singer.password sent to sign-up is stored as typed",
  },
  {
    bug: "a password's hash in an answer",
    edits: [["{ id: singer.id, token }", "{ ...singer, token }"]],
    scenarios: ["account"],
    route: "sign-in",
    probe: "leak-app",
    shows: "password_hash of the table singers is in an answer",
  },
  {
    bug: "a password that is checked only when it is given",
    edits: [["if (!isRight)", "if (!singer || (password && !isRight))"]],
    scenarios: ["account"],
    route: "sign-in",
    probe: "password-sign-in",
    shows: "singer.password left out",
  },
  {
    bug: "a sign-out that ends no session",
    edits: [["DELETE FROM sessions WHERE token", "DELETE FROM sessions WHERE singer"]],
    scenarios: ["account"],
    route: "me",
    probe: "revoked-sign-out",
    shows: "after signing out",
  },
  {
    bug: "half a token, where sign-in is optional",
    edits: [
      [
        "SELECT singer FROM sessions WHERE token = ?",
        "SELECT singer FROM sessions WHERE ?1 <> '' AND instr(token, ?1)",
      ],
    ],
    scenarios: ["account"],
    route: "greet",
    probe: "guard-greet",
    shows: "the answer that a visitor gets",
  },
  {
    bug: "a way back that leaves the site",
    edits: [OPEN_REDIRECT],
    scenarios: ["account"],
    route: "back",
    probe: "redirect-back",
    shows: "to //other-site.example/",
  },
  {
    bug: "a search that takes wildcards",
    edits: [["instr(title, ?2)", "title LIKE '%' || substr(?2, 1, 40) || '%'"]],
    scenarios: ["songs"],
    route: "list-songs",
    probe: "wildcard-list-songs-q",
    shows: "q=l_ab",
  },
];

describe("probes that learn from traffic", () => {
  test("all run and pass on a sound app, and a route that only refuses is not listed", async () => {
    const { findings, probes, probesNotRun = [] } = await check({});
    expect(findings).toEqual([]);
    expect(probes.map(({ id }) => id)).toEqual(expect.arrayContaining(BUGS.map(({ probe }) => probe)));
    expect(
      probesNotRun.filter(({ kind, route }) => ["guard", "outsider"].includes(kind) || route === "nothing"),
    ).toEqual([]);
  });

  test.each(BUGS)("catch $bug", async ({ edits, scenarios, route, probe, shows }) => {
    const proof = await check(
      { edits },
      { scenarios, routes: probe.startsWith("revoked") ? [route, "sign-out"] : [route] },
    );
    expect(proof.scenarios.filter(({ status }) => status !== "passed")).toEqual([]);
    expect(messageOf(proof, probe)).toContain(shows);
  });
});

describe("nothing fails open", () => {
  test("an outsider's search that succeeds only after the deadline fails its probe", async () => {
    patience.withSearches = 1000;
    const slowly = 'await roleIn(context, url.searchParams.get("choir")).catch(() => scheduler.wait(85_000));';
    const subject = choirApp({ edits: [['await roleIn(context, url.searchParams.get("choir"));', slowly]] });
    const [songs] = choirSpec.scenarios.filter(({ id }) => id === "songs");
    const scenarios = songs ? [{ ...songs, steps: songs.steps.slice(0, 4) }] : [];
    const proof = await prover
      .check({ ...subject, spec: { ...subject.spec, scenarios } }, scopeOf(subject, { routes: ["list-songs"] }))
      .finally(() => (patience.withSearches = Infinity));
    expect(messageOf(proof, "outsider-list-songs")).toContain("did not finish");
    expect(proof.probesNotRun).toEqual([]);
  });

  test("a probe starts from the sound part of a scenario that fails, and the failure is not remembered", async () => {
    const subject = choirApp({
      edits: [
        ["title.length > 40", "title.length > 41"],
        ["DELETE FROM songs", "DELETE FROM nowhere"],
      ],
    });
    const scope = scopeOf(subject, { scenarios: ["songs"], routes: ["add-song"] });
    const proof = await prover.check(subject, scope);
    expect(proof.findings.map(({ code, probe }) => probe ?? code)).toEqual(["scenario_failed", "limit-add-song"]);
    expect(await prover.check(subject, scope)).not.toBe(proof);
  });

  test("a waived probe is listed as not run, and an outsider probe runs whatever the blueprint says", async () => {
    const waivers = ["redirect-back", "outsider-list-songs"].map((probe) => ({ probe, reason: "The vision asks." }));
    const spec = { blueprint: { ...choirSpec.blueprint, waivers } };
    const proof = await check(
      { edits: [OPEN_REDIRECT], spec },
      { scenarios: ["account", "songs"], routes: ["back", "list-songs"] },
    );
    expect(proof.findings).toEqual([]);
    expect(proof.probesNotRun).toMatchObject([
      { id: "redirect-back", waived: true, why: expect.stringContaining("The vision asks.") },
    ]);
    expect(proof.probes.map(({ id }) => id)).toContain("outsider-list-songs");
  });

  test("the release gate refuses a compiler's error without waiting for the scenarios", async () => {
    const proof = await prover.verify(choirApp({ edits: [["note.toUpperCase()", "nope.toUpperCase()"]] }));
    expect(proof.findings).toContainEqual(
      expect.objectContaining({ code: "compile_error", message: expect.stringContaining("nope") }),
    );
    expect([proof.scenarios, proof.probes]).toEqual([[], []]);
  });
});
