// A diary on the kit's pages, for the page probes. Its sign-in is no real one, so it is never shown to the others.
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { AppSpec } from "../../src/domain/spec.ts";
import { notebookSpec } from "./notebook-spec.ts";

const body = { kind: "json", maxBytes: 2000, fields: ["title", "place"].map((name) => ({ name, type: "text" })) };

const route = (id: string, line: string, more = {}) => {
  const [method, path] = line.split(" ");
  return {
    id,
    method,
    path,
    handler: `src/entries.js#${id}`,
    scheme: "owner",
    statuses: [200, 201],
    does: ".",
    ...more,
  };
};

const page = (id: string, path: string) => ({ id, path, file: `public/${id}.html`, labels: [], does: "." });

const blueprint = blueprintSchema.parse({
  bindings: [{ name: "DB", kind: "d1", purpose: "Entries" }],
  tables: [
    { name: "entries", task: "api", columns: ["id INTEGER PRIMARY KEY", "title TEXT NOT NULL", "place TEXT NOT NULL"] },
  ],
  schemes: [
    {
      name: "owner",
      credential: "cookie",
      carrier: "owner",
      guard: "src/entries.js#isOwner",
      refusals: [401],
      does: ".",
    },
  ],
  routes: [
    route("enter", "POST /api/enter", { scheme: undefined }),
    route("leave", "POST /api/sign-out"),
    route("list", "GET /api/entries"),
    route("add", "POST /api/entries", { body }),
    route("jot", "POST /api/jottings", { body, handler: "src/entries.js#add" }),
    route("read", "GET /api/entries/:id"),
    route("save", "PUT /api/entries/:id", { body }),
    route("remove", "DELETE /api/entries/:id"),
  ],
  pages: [page("index", "/"), page("new", "/new"), page("edit", "/entries/:id")],
  kit: ["pages"],
  files: [{ path: "src/entries.js", task: "api", purpose: "." }],
});

const written = (title: string) => ({
  http: "POST /api/entries",
  route: "add",
  json: { title, place: "The old mill\nby the river" },
  expect: { status: 201 },
});

const browsing = (id: string, browser: object[]) =>
  scenarioSchema.parse({
    id,
    name: id,
    steps: [
      { http: "POST /api/enter", route: "enter", expect: { status: 200 } },
      ...["First frost", "Late swallows"].map(written),
      { browser, pages: ["index"] },
    ],
  });

export const diarySpec: AppSpec = {
  ...notebookSpec,
  app: "diary",
  blueprint,
  scenarios: [
    browsing("writes", [
      { goto: "/new" },
      { fill: "Title", with: "Thaw" },
      { fill: "Place", with: 'The lane,\nby the "Plough"' },
      { click: "Publish" },
      { see: "First frost" },
    ]),
    browsing("deletes", [{ goto: "/" }, { click: "Delete", in: "First frost" }, { notSee: "First frost" }]),
    browsing("jots", [{ goto: "/" }, { fill: "A few words", with: "Hail" }, { click: "Jot" }, { see: "Hail" }]),
    browsing("burns", [
      { goto: "/entries/1" },
      { see: { name: "Title", value: "First frost" } },
      { click: "Burn", confirm: "accept" },
      { see: "Late swallows" },
    ]),
    browsing("edits", [
      { goto: "/entries/1" },
      { see: { name: "Title", value: "First frost" } },
      { fill: "Title", with: "Hard frost" },
      { click: "Save" },
      { see: "Late swallows" },
      ...[{ offline: true }, { click: "Sign out" }, { see: "Could not reach the server" }, { offline: false }],
      { click: "Sign out" },
      { see: "New entry" },
    ]),
  ],
};
