import { expect, test } from "vitest";
import type { AppConfig } from "../../src/cloudflare/config.ts";
import { environmentConfig, wantedResources } from "../../src/cloudflare/deploy/environment-config.ts";
import type { DeployEvent, DeployPlan } from "../../src/domain/deploy.ts";
import { foldDeploy } from "../../src/domain/deploy-state.ts";
import { APPROVAL_MINUTES, approvalState, deadlineAfter, planChange, planDigest } from "../../src/rules/approval.ts";

const database = { kind: "d1", name: "notes-db" } as const;
const plan: DeployPlan = {
  action: "deploy",
  env: "production",
  account: { id: "one", name: "One" },
  worker: "notes",
  url: "https://notes.example.test",
  commit: "a".repeat(40),
  files: "files",
  resources: [{ ...database, action: "create" }],
  migrations: ["0001_notes.sql"],
  classMigrations: [],
  missingSecrets: [],
  workersDev: true,
  routes: [],
  live: null,
  warnings: [],
};

const digest = "this";
const planned = (changes: Partial<DeployPlan> = {}): DeployEvent => ({
  type: "deploy.planned",
  digest,
  plan: { ...plan, ...changes },
  spec: "",
  diff: "",
});
const asked: DeployEvent = { type: "deploy.asked", digest, expiresAt: deadlineAfter(0) };
const approved: DeployEvent = { type: "deploy.approved", digest, by: "a test" };
const finished: DeployEvent = { type: "deploy.finished", digest, outcome: "rolled_back", unsetSecrets: [] };
const LATE = APPROVAL_MINUTES * 60_000;

test.each<{ name: string; events: DeployEvent[]; now?: number; live?: boolean; state: string }>([
  { name: "staging", events: [planned({ env: "staging" })], state: "not_needed" },
  {
    name: "staging that adopts",
    events: [planned({ env: "staging", resources: [{ ...database, action: "adopt" }] })],
    state: "not_asked",
  },
  { name: "a yes before the question", events: [planned(), approved, asked], state: "waiting" },
  { name: "a yes to another request", events: [planned(), asked, { ...approved, digest: "other" }], state: "waiting" },
  { name: "a yes", events: [planned(), asked, approved], now: LATE - 1, state: "approved" },
  { name: "no answer in time", events: [planned(), asked], now: LATE, live: true, state: "expired" },
  { name: "an old yes", events: [planned(), asked, approved], now: LATE, state: "expired" },
  {
    name: "an old yes whose code is live",
    events: [planned(), asked, approved],
    now: LATE,
    live: true,
    state: "approved",
  },
  { name: "a second yes", events: [planned(), asked, approved, finished, approved], state: "used" },
  {
    name: "a yes after a no",
    events: [planned(), asked, { ...approved, type: "deploy.rejected" }, approved],
    state: "rejected",
  },
  { name: "a new plan after a yes", events: [planned(), asked, approved, planned()], state: "not_asked" },
])("$name is $state", ({ events, now = 0, live, state }) => {
  const { round } = foldDeploy(events.map((event, seq) => ({ ...event, seq, at: new Date(0).toISOString() })));
  expect(round && approvalState(round, now, live)).toBe(state);
});

const created: Partial<DeployPlan> = { resources: [{ ...database, id: "new", action: "keep" }], migrations: [] };

test.each<{ name: string; now: Partial<DeployPlan>; begun: boolean; voids: boolean }>([
  { name: "a commit that ships the same files", now: { commit: "b".repeat(40) }, begun: false, voids: false },
  { name: "other files", now: { files: "other" }, begun: true, voids: true },
  { name: "another environment", now: { env: "staging" }, begun: true, voids: true },
  {
    name: "somebody else's deploy",
    now: { live: { deployment: "d", version: "v", commit: null } },
    begun: true,
    voids: true,
  },
  { name: "a new route", now: { routes: [{ pattern: "example.test/*" }] }, begun: true, voids: true },
  { name: "our own progress", now: created, begun: true, voids: false },
  { name: "progress before we began", now: created, begun: false, voids: true },
  {
    name: "a stranger's database",
    now: { resources: [{ ...database, id: "x", action: "adopt" }] },
    begun: true,
    voids: true,
  },
  { name: "one more migration", now: { migrations: ["0000_lost.sql"] }, begun: true, voids: true },
])("$name: voids is $voids", ({ now, begun, voids }) => {
  expect(planChange(plan, { ...plan, ...now }, begun) !== undefined).toBe(voids);
});

test("the same plan has another digest in another run, or when it is asked again", () => {
  expect(new Set([planDigest(plan, "one", 1), planDigest(plan, "two", 1), planDigest(plan, "one", 9)]).size).toBe(3);
});

test("staging shares no name, id or limiter with production, and its queues keep their endings", () => {
  const queue = `${"a".repeat(58)}-jobs`;
  const config = {
    name: "notes",
    d1_databases: [{ binding: "DB", database_name: "notes-db", database_id: "the-users-own" }],
    kv_namespaces: [],
    r2_buckets: [],
    queues: { producers: [{ binding: "JOBS", queue }], consumers: [{ queue }] },
    ratelimits: [{ name: "LIMIT", namespace_id: "7", simple: { limit: 1, period: 10 } }],
  } as Partial<AppConfig> as AppConfig;
  expect(wantedResources(config, "production")).toEqual([
    { ...database, id: "the-users-own" },
    { kind: "queue", name: queue },
    { kind: "worker", name: "notes" },
  ]);
  expect(wantedResources(config, "staging")).toEqual([
    { kind: "d1", name: "staging-notes-db" },
    { kind: "queue", name: expect.stringMatching(/^s[0-9a-f]{6}-a{50}-jobs$/) },
    { kind: "worker", name: "notes-staging" },
  ]);
  expect(environmentConfig(config, { ...plan, env: "staging" }, [])).toMatchObject({
    ratelimits: [{ namespace_id: expect.not.stringMatching(/^7$/) }],
  });
});
