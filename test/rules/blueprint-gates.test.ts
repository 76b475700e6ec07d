import { describe, expect, test } from "vitest";
import { type Blueprint, routeSchema } from "../../src/domain/blueprint.ts";
import type { Plan } from "../../src/domain/plan.ts";
import { isCron, numberedWeekdays } from "../../src/rules/blueprint/cron.ts";
import { checkBlueprint } from "../../src/rules/blueprint/gates.ts";
import { libraryBlueprint, libraryPlan, route } from "../support/library-blueprint.ts";

type Bend = (blueprint: Blueprint) => unknown;
type ListName = "bindings" | "tables" | "secrets" | "schemes" | "routes" | "triggers" | "pages" | "files";

const set =
  (list: ListName, index: number, change: object): Bend =>
  (blueprint) =>
    Object.assign(blueprint[list][index] ?? {}, change);
const copy =
  (list: ListName, index: number, change: object = {}): Bend =>
  (blueprint) =>
    (blueprint[list] as object[]).push({ ...blueprint[list][index], ...change });
const addFile = (path: string, task: string): Bend => copy("files", 0, { path, task });
const addRoute =
  (...args: Parameters<typeof route>): Bend =>
  ({ routes }) =>
    routes.push(routeSchema.parse(route(...args)));

function codesAfter(bends: Bend[], plan: Plan, previous?: Blueprint): string[] {
  const blueprint = libraryBlueprint();
  for (const bend of bends) bend(blueprint);
  return [...new Set(checkBlueprint(blueprint, plan, previous).map(({ code }) => code))];
}

const rows = (...list: [string, string[], ...Bend[]][]) =>
  list.map(([name, codes, ...bends]) => ({ name, codes, bends }));

test.each(
  rows(
    ["a sound design", []],
    [
      "a suffix, a catch-all and a POST at a page's path",
      [],
      ...["GET /:id", "GET /:id+", "ANY /api/*", "POST /"].map((http, n) =>
        addRoute(`r${n}`, http, "src/books.js#show"),
      ),
    ],
    ["two screens of one file", [], copy("pages", 0, { id: "login" })],
    [
      "a page that a route renders",
      [],
      copy("pages", 0, { id: "book", path: "/api/books/:book", file: undefined, route: "show-book" }),
    ],
    ["a repeated route id", ["duplicate_id"], copy("routes", 1, { path: "/other" })],
    ["a secret named like a binding", ["duplicate_id"], set("secrets", 1, { name: "DB" })],
    ["a table with two owners", ["duplicate_id"], copy("tables", 0, { task: "jobs" })],
    ["a file with two owners", ["duplicate_owner"], addFile("src/Auth.js", "jobs")],
    [
      "one pattern under two names",
      ["duplicate_route"],
      addRoute("again", "GET /api/books/:other", "src/books.js#show"),
    ],
    ["a GET route at a page's path", ["duplicate_route"], addRoute("home", "GET /", "src/books.js#show")],
    ...["/a/*/b", "/a/{id}", "/a/:id/:id", "/a?x=1", "/a//b", "/@:name", "/:id?"].map(
      (path): [string, string[], Bend] => [path, ["bad_pattern"], set("routes", 1, { path })],
    ),
    ["an unlisted handler", ["file_unlisted"], set("routes", 1, { handler: "src/nowhere.js#show" })],
    ["an unlisted page", ["file_unlisted"], set("pages", 0, { file: "public/other.html" })],
    ["a guard used as a handler", ["export_reused"], set("routes", 1, { handler: "src/auth.js#staff" })],
    ["an unlisted script", ["file_unlisted"], set("pages", 0, { scripts: ["/times.js"] })],
    ["a designer's module", ["wrong_role"], addFile("src/extra.js", "pages")],
    ["a designer's table", ["wrong_role"], set("tables", 0, { task: "pages" })],
    ["a generated file", ["factory_file"], addFile("src/index.js", "books")],
    ...["migrations/0001.sql", "src/../x.js", "src/a.ts", "public/.env", "public/logo.png"].map(
      (path): [string, string[], Bend] => [path, ["bad_file_path"], addFile(path, "books")],
    ),
    ["an unknown task", ["unknown_task"], addFile("src/extra.js", "nobody")],
    ["an idle task", ["task_without_files"], set("files", 3, { task: "books" }), set("files", 4, { task: "books" })],
    ["an unknown scheme", ["unknown_reference"], set("routes", 0, { scheme: "nobody" })],
    ["an unknown secret", ["unknown_reference"], set("schemes", 0, { secret: "NONE" })],
    ["an unknown call", ["unknown_reference"], set("pages", 0, { calls: ["none"] })],
    ["an alarm on a queue", ["unknown_reference"], set("triggers", 3, { binding: "MAIL" })],
    ["a credential that the path lacks", ["unknown_reference"], set("schemes", 1, { credential: "param" })],
    ["tables without D1", ["unknown_reference"], set("bindings", 0, { kind: "kv" })],
    ["an object without a class", ["field_missing"], set("bindings", 3, { class: undefined })],
    ["a limit per hour", ["field_missing"], set("bindings", 6, { period: 3600 })],
    ["a cookie without a name", ["field_missing"], set("schemes", 1, { carrier: undefined })],
    ["a user's route without a scheme", ["field_missing"], set("routes", 2, { scheme: undefined })],
    ["a GET with a body", ["field_misplaced"], set("routes", 0, { method: "GET" })],
    [
      "a body beyond memory",
      ["body_too_large"],
      set("routes", 0, { body: { kind: "raw", maxBytes: 1e8, fields: [] } }),
    ],
    ["a page with no source", ["page_source"], set("pages", 0, { file: undefined })],
    ["a page away from its route", ["page_source"], set("pages", 0, { file: undefined, route: "show-book" })],
    ["a credential that may be shown", ["secret_not_confidential"], set("secrets", 0, { kind: "setting" })],
    ["a queue with two consumers", ["queue_consumers"], copy("triggers", 1, { id: "again" })],
    ["a bad schedule", ["bad_cron"], set("triggers", 0, { schedule: "@daily" })],
    ["two databases", ["too_many_bindings"], copy("bindings", 0, { name: "OTHER" })],
    ["a binding called ASSETS", ["reserved_name"], set("bindings", 1, { name: "ASSETS" })],
    ["a URL for a host", ["bad_host"], ({ outbound }) => outbound.push("https://example.com/")],
    ["a guard from a later task", ["task_order"], set("files", 0, { task: "jobs" })],
    ["a page that calls a sibling's route", ["task_order"], set("routes", 0, { handler: "src/jobs/run-all.js#add" })],
    [
      "several faults",
      ["bad_cron", "bad_pattern", "unknown_task"],
      set("triggers", 0, { schedule: "" }),
      set("routes", 1, { path: "/:" }),
      addFile("src/x.js", "x"),
    ],
  ),
)("$name gives $codes", ({ bends, codes }) => {
  expect(codesAfter(bends, libraryPlan)).toEqual(codes);
});

describe("a change", () => {
  const plan: Plan = {
    ...libraryPlan,
    tasks: [{ id: "renew", role: "engineer", goal: "Renewals.", requirements: [], dependsOn: [] }],
  };

  test.each(
    rows(
      ["untouched files and tables under their old tasks", []],
      [
        "a new route behind an old guard",
        [],
        addRoute("renew", "POST /renew", "src/renew.js#renew", { scheme: "staff" }),
      ],
      ["a removed route", [], ({ routes }) => routes.pop()],
      ["a renamed parameter", [], set("routes", 1, { path: "/api/books/:isbn" })],
      ["a route moved under a new id", [], set("routes", 1, { id: "show-title", path: "/titles/:id" })],
      ["a new file under an old task", ["unknown_task"], addFile("src/more.js", "books")],
      ["a moved route", ["route_moved"], set("routes", 1, { path: "/titles/:id" })],
      ["a renamed route", ["route_renamed"], set("routes", 1, { id: "get-book" })],
      [
        "a respelled label",
        ["label_respelled", "change_without_task"],
        set("pages", 0, { labels: ['button "Add-book"'] }),
      ],
      [
        "a renamed class",
        ["binding_changed", "change_without_task"],
        set("bindings", 3, { class: "src/desk.js#Counter" }),
      ],
      [
        "a new column with no task",
        ["change_without_task"],
        set("tables", 0, { columns: ["id TEXT PRIMARY KEY", "due INTEGER"] }),
      ],
      [
        "a new column with a task",
        [],
        set("tables", 0, { task: "renew", columns: ["id TEXT PRIMARY KEY", "due INTEGER"] }),
      ],
      [
        "a new handler in an untouched file",
        ["change_without_task"],
        addRoute("renew", "POST /renew", "src/books.js#renew"),
      ],
    ),
  )("$name gives $codes", ({ bends, codes }) => {
    expect(codesAfter([addFile("src/renew.js", "renew"), ...bends], plan, libraryBlueprint())).toEqual(codes);
  });
});

test.each(["* * * * *", "*/15 0-6,22 1 jan-MAR MON-FRI", "59 23 LW * *", "0 18 * * 6L", "0 9 15W * 2#1"])(
  "%s is a schedule",
  (schedule) => {
    expect(isCron(schedule)).toBe(true);
  },
);

test.each([
  "",
  "* * * *",
  "* * * * * *",
  "60 * * * *",
  "0 24 * * *",
  "0 0 0 * *",
  "0 0 * * 0",
  "*/0 * * * *",
  "0 0 * MON *",
  "1, * * * *",
])("%j is no schedule", (schedule) => {
  expect(isCron(schedule)).toBe(false);
});

test.each([
  ["0 9 * * 1-5", "SUN-THU"],
  ["0 9 * * 2#1,6L", "MON#1,FRIL"],
  ["0 9 1 * */2", undefined],
  ["0 9 * * MON-FRI", undefined],
])("the numbered weekdays of %s are %s", (schedule, days) => {
  expect(numberedWeekdays(schedule)).toBe(days);
});
