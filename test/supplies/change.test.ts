import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { modeOf } from "../../src/domain/mode.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { createFactory } from "../../src/index.ts";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";
import { openAppRepo } from "../../src/store/git/app-repo.ts";
import { checkLog } from "../../src/store/log/check.ts";
import { startBuild } from "../../src/workflows/engine/start.ts";
import { openProject } from "../support/cli.ts";
import { startCloudflare } from "../support/cloudflare-stand-in/stand-in.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { listStep, pinStep, WALL_VISION, wallFiles } from "../support/wall-app.ts";

const RELEASED_APP = packagePath("test", "fixtures", "released", "0.1.0", "app");

/** Every byte value, so that any trip through text would show. */
const binary = (step: number) => Buffer.from(Array.from({ length: 1024 }, (_, index) => (index * step) % 256));
const [LOGO, FONT] = [binary(1), binary(7)];

/** It fails both the compiler and the lints, as published libraries do. */
const OWNERS_LIBRARY = 'const LIBRARY_INSIDES = require("fs"); undeclared(); export const shout = (text) => text;\n';

const RENDERED = `import { renderMarkdown } from "./vendor/markdown.js";
${wallFiles.store["src/messages.js"]}
export async function rendered({ env }) {
  const { results } = await env.DB.prepare("SELECT text FROM messages ORDER BY id DESC").all();
  return json({ messages: results.map((row) => renderMarkdown(row.text)) });
}
`;
const BRANDED = wallFiles.page["public/index.html"].replace(
  "<main>",
  '<script type="module">import { shout } from "/vendor/shout.js"; shout("");</script><main><img src="/Our-Logo.png" alt="">',
);
const renderedStep = (html: string) => ({
  http: "GET /api/rendered",
  route: "rendered",
  expect: { status: 200, json: { messages: [html] } },
});

const team = scriptedTeam({
  "plan/1/1": call("submit_plan", {
    requirements: [{ id: "R5", text: "Messages are served as HTML.", sentences: ["S5"], proof: "scenario" }],
    tasks: [
      { id: "render", role: "engineer", goal: "Render Markdown.", requirements: ["R5"] },
      { id: "brand", role: "designer", goal: "Show the logo.", requirements: ["R4"] },
    ],
  }),
  "blueprint/1/1": call("submit_blueprint", {
    libraries: [{ name: "markdown", for: "worker" }],
    routes: [
      {
        id: "rendered",
        method: "GET",
        path: "/api/rendered",
        handler: "src/messages.js#rendered",
        statuses: [200],
        does: "{messages: [html]}",
      },
    ],
    files: [
      { path: "src/messages.js", task: "render", purpose: "Messages" },
      { path: "public/index.html", task: "brand", purpose: "The home page" },
    ],
  }),
  "scenarios/1/1": call("submit_scenarios", {
    scenarios: [
      {
        id: "renders",
        name: "renders Markdown",
        covers: ["R5"],
        steps: [pinStep("**hi** <b>"), renderedStep("<p><strong>hi</strong> &lt;b&gt;</p>\n")],
      },
      {
        id: "keeps",
        name: "keeps old messages",
        kind: "upgrade",
        covers: ["R2"],
        steps: [pinStep("old"), { upgrade: true }, listStep(["old"])],
      },
    ],
  }),
  "render/1/1": handIn({ "src/messages.js": RENDERED }),
  "brand/1/1": {
    toolCalls: [
      { name: "read_file", input: { path: "public/vendor/shout.js" } },
      { name: "search_files", input: { text: "undeclared" } },
      ...writes({ "public/vendor/shout.js": "export const shout = 1;\n" }),
    ],
  },
  "brand/1/2": handIn({ "public/index.html": BRANDED }),
});

test("an app of the first release takes a library and a logo in a change, and deploys with its owner's files", async () => {
  const shop = await openWorkshop(team);
  const repo = await openAppRepo(shop.appDir);
  await repo.publish(
    await repo.commit({ ref: "test", parent: null, files: readFolder(RELEASED_APP), message: "Release" }),
    [],
  );
  writeFiles(shop.appDir, { "public/vendor/shout.js": OWNERS_LIBRARY, "public/fonts/hand.woff2": FONT });
  writeFiles(shop.dir, { "wall.md": `${WALL_VISION}Messages are also served as HTML.\n`, "art/Our Logo.png": LOGO });

  const record = await shop.build({ files: ["art/Our Logo.png"] });
  expect(endOf(record)).toBe("ready");
  expect(checkLog(record.dir).problems).toEqual([]);
  const paths = Object.keys(readFolder(shop.appDir));
  expect(paths.filter((path) => /vendor\/|public\/factory|fields|sessions/.test(path))).toEqual([
    "public/vendor/shout.js",
    "src/vendor/markdown.js",
  ]);
  expect(shop.read("public/vendor/shout.js")).toBe(OWNERS_LIBRARY);
  expect(eventsOf(record, "action.refused").map(({ finding }) => finding.code)).toEqual(["vendored_file"]);

  const said = (task: string) =>
    JSON.stringify(shop.model.requests.filter((asked) => asked.task === task).map(({ messages }) => messages));
  for (const task of ["plan", "blueprint", "brand"]) expect(said(task), task).toContain("/Our-Logo.png (1 KB; new");
  expect(said("render")).toContain("./vendor/markdown.js");
  expect(said("brand")).toContain("public/vendor/shout.js: put there by hand");
  expect(JSON.stringify(shop.model.requests)).not.toMatch(/LIBRARY_INSIDES|Vendored by Workerwright/);
  expect(readFileSync(join(record.dir, "events.jsonl"), "utf8")).not.toContain("LIBRARY_INSIDES");

  const cloudflare = await startCloudflare();
  onTestFinished(cloudflare.close);
  const env = { ...openProject().env, ...cloudflare.env };
  const factory = createFactory({ cwd: shop.dir, env });
  const { run } = await factory.call("deploy_request", { app: "wall", env: "staging", browser: false });
  expect(run?.status).toBe("deployed");
  const served = async (path: string) =>
    Buffer.from(await (await cloudflare.fetch("wall-staging", path)).arrayBuffer());
  expect(await served("/Our-Logo.png")).toEqual(LOGO);
  expect(await served("/fonts/hand.woff2")).toEqual(FONT);
  expect(JSON.parse(String(await served("/api/rendered")))).toEqual({ messages: [] });

  const { diff, plan } = await factory.call("deploy_approval", { runId: run?.id ?? "", diff: true });
  expect(plan.libraries).toMatchObject([
    { path: "public/vendor/shout.js", from: "hand" },
    { path: "src/vendor/markdown.js", from: "catalogue" },
  ]);
  expect(diff).toContain("+import { renderMarkdown }");
  expect(diff).not.toMatch(/LIBRARY_INSIDES|Vendored by Workerwright/);
  const dryRun = await openProject(cloudflare.env).run("deploy", shop.appDir, "--env", "staging", "--dry-run");
  expect(dryRun.stdout).toMatch(/Libraries\n.*shout\.js +put there by hand\n.*markdown\.js[\s\S]*markdown-it \d+\.\d+/);

  writeFileSync(join(shop.dir, "badge.png"), FONT);
  const modeWith = (files: string[]) => {
    const journal = startBuild(shop.settings, { vision: "wall.md", specs: [], files, planOnly: true, browser: false });
    journal.close();
    return modeOf(journal);
  };
  expect([modeWith(["art/Our Logo.png"]), modeWith(["badge.png"])]).toEqual(["recheck", "change"]);
});
