import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { z } from "zod";
import { nextClassMigrations } from "../../src/cloudflare/scaffold/class-migrations.ts";
import { factoryFiles, placeholderFiles } from "../../src/cloudflare/scaffold/scaffold.ts";
import { type Blueprint, blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import type { Files } from "../../src/domain/spec.ts";
import { writeFiles } from "../../src/store/files/trees.ts";

type RouteInput = NonNullable<z.input<typeof blueprintSchema>["routes"]>[number];

export const route = (id: string, http: string, handler: string, more: Partial<RouteInput> = {}): RouteInput => {
  const [method, path = ""] = http.split(" ");
  return { id, method: method as RouteInput["method"], path, handler, statuses: [200], does: "Answers.", ...more };
};

export const libraryPlan = planSchema.parse({
  summary: "A lending library.",
  requirements: [{ id: "R1", text: "Books can be lent.", sentences: ["S1"], proof: "scenario" }],
  tasks: [
    { id: "books", role: "engineer", goal: "Books.", requirements: ["R1"] },
    { id: "jobs", role: "engineer", goal: "Background work.", requirements: [], dependsOn: ["books"] },
    { id: "pages", role: "designer", goal: "Pages.", requirements: [], dependsOn: ["books"] },
  ],
});

/** A sound blueprint with every kind of binding, trigger and hook. */
export const libraryBlueprint = (): Blueprint =>
  blueprintSchema.parse({
    bindings: [
      { name: "DB", kind: "d1", purpose: "Books" },
      { name: "CACHE", kind: "kv", purpose: "Titles" },
      { name: "COVERS", kind: "r2", purpose: "Covers" },
      { name: "DESKS", kind: "durable_object", purpose: "One for each branch", class: "src/desk.js#Desk" },
      { name: "MAIL", kind: "queue", purpose: "Reminders" },
      { name: "SLOW_MAIL", kind: "queue", purpose: "Letters" },
      { name: "LIMITER", kind: "rate_limit", purpose: "Searches", limit: 5, period: 60 },
      { name: "AI", kind: "ai", purpose: "Blurbs" },
    ],
    tables: [{ name: "books", task: "books", columns: ["id TEXT PRIMARY KEY"] }],
    secrets: [
      { name: "STAFF_KEY", kind: "token", purpose: "Lets staff in" },
      { name: "CHAT_URL", kind: "url", optional: true, purpose: "Where to post" },
    ],
    outbound: ["*"],
    schemes: [
      {
        name: "staff",
        credential: "bearer",
        secret: "STAFF_KEY",
        guard: "src/auth.js#staff",
        refusals: [401],
        does: "Compares.",
      },
      {
        name: "reader",
        credential: "cookie",
        carrier: "sid",
        guard: "src/auth.js#reader",
        refusals: [401],
        does: "Looks up.",
      },
    ],
    routes: [
      route("add-book", "POST /api/books", "src/books.js#add", {
        scheme: "staff",
        body: { kind: "json", maxBytes: 1000, fields: [{ name: "title", type: "text", required: true }] },
      }),
      route("show-book", "GET /api/books/:id", "src/books.js#show"),
      route("remove-book", "DELETE /api/books/:id", "src/books.js#delete", { scheme: "reader", scope: "user" }),
    ],
    triggers: [
      { id: "sweep", kind: "cron", schedule: "0 3 * * *", handler: "src/jobs/run-all.js#sweep", does: "Sweeps." },
      { id: "remind", kind: "queue", binding: "MAIL", handler: "src/jobs/run-all.js#remind", does: "Reminds." },
      { id: "post", kind: "queue", binding: "SLOW_MAIL", handler: "src/jobs/run-all.js#post", does: "Posts." },
      { id: "close", kind: "alarm", binding: "DESKS", does: "Closes." },
    ],
    pages: [
      {
        id: "home",
        path: "/",
        file: "public/index.html",
        labels: ['button "Add book"'],
        calls: ["add-book"],
        does: "Lists.",
      },
    ],
    middleware: "src/hooks.js#around",
    notFound: "src/hooks.js#notFound",
    onError: "src/hooks.js#onError",
    files: [
      { path: "src/auth.js", task: "books", purpose: "Guards" },
      { path: "src/books.js", task: "books", purpose: "Books", exports: ["findBook(env, id) -> book or null"] },
      { path: "src/hooks.js", task: "books", purpose: "Hooks" },
      { path: "src/desk.js", task: "jobs", purpose: "The desk", exports: ["lend(id), a method"] },
      { path: "src/jobs/run-all.js", task: "jobs", purpose: "Jobs" },
      { path: "public/index.html", task: "pages", purpose: "Home" },
      { path: "public/app.js", task: "pages", purpose: "Home's script" },
    ],
  });

export const scaffoldOf = (blueprint: Blueprint, current?: Files): Files => ({
  ...factoryFiles({
    app: "library",
    summary: "Lends books.",
    blueprint,
    classMigrations: nextClassMigrations([], blueprint),
    current,
  }),
  ...placeholderFiles(blueprint, current),
});

export function tempApp(files: Files): { dir: string; remove(): void } {
  const dir = mkdtempSync(join(tmpdir(), "scaffold-test-"));
  writeFiles(dir, files);
  return { dir, remove: () => rmSync(dir, { recursive: true, force: true }) };
}
