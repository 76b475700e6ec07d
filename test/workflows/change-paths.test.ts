import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { updateEnvironment } from "../../src/cloudflare/deploy/state.ts";
import { withModel } from "../../src/domain/settings.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { runOperation } from "../../src/operations/table.ts";
import { changeView } from "../../src/operations/views/change-view.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { readFolder } from "../../src/store/files/trees.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, handInEdits, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { messagesTable, pinStep, WALL_VISION } from "../support/wall-app.ts";

const sorted = (sorting: object) => ({ "plan.sort/1/1": call("submit_sorting", sorting) });

const RENAME = "Call it Our wall, in green";
const look = {
  ...sorted({
    path: "look",
    summary: "Rename the wall",
    edits: [{ old: '"The wall".', new: '"Our wall", in green.' }],
    renames: [{ from: "The wall", to: "Our wall" }],
    pages: ["home"],
    files: ["public/index.html"],
  }),
  "look/1/1": handInEdits(["public/index.html", "<h1>The wall", '<h1 style="color: darkgreen">Our wall']),
};

const bugSorting = sorted({
  path: "bug",
  summary: "Refuse a blank message",
  routes: ["pin"],
  files: ["src/messages.js"],
});
const refuses = (text: string) =>
  call("submit_scenarios", {
    scenarios: [
      {
        id: "blank",
        name: "refuses a blank message",
        covers: ["R1"],
        steps: [pinStep("a"), { ...pinStep(text), expect: { status: 400 } }],
      },
    ],
  });

async function openWall({ browser = false } = {}) {
  const shop = await openWorkshop(scriptedTeam());
  expect(endOf(await shop.build({ browser }))).toBe("ready");
  const context = { settings: shop.settings, signal: new AbortController().signal, observer: {} };
  return {
    ...shop,
    context,
    vision: join(shop.dir, "wall.md"),
    undo: () => runOperation("app_undo", { app: "wall" }, context),
    turnsOf: (record) => [...record.run.answeredTurns.keys()],
    status: () => execFileSync("git", ["status", "--porcelain"], { cwd: shop.appDir, encoding: "utf8" }),
  };
}

test("a look and a bug each take their own short path, are shown, replayed and undone", async () => {
  const shop = await openWall({ browser: true });
  const built = readFolder(shop.appDir);
  await expect(shop.undo()).rejects.toMatchObject({ code: "nothing_to_undo" });

  shop.recast(scriptedTeam(look));
  const looked = await shop.change(RENAME, { browser: true });
  expect(endOf(looked)).toBe("ready");
  expect(shop.turnsOf(looked)).toEqual(["planner/plan.sort/1/1", "designer/look/1/1", "judge/look/1/1"]);
  expect(shop.asked("judge/look/1/1")?.prompt).toMatch(/^-<body>.*The wall.*\n\+<body>.*Our wall/m);
  expect(readFileSync(shop.vision, "utf8")).toContain('"Our wall", in green.');
  expect(shop.read("spec/scenarios/home.json")).toContain("Our wall");
  const shown = changeView(looked);
  expect(shown).toMatchObject({
    path: "look",
    files: [{ path: "public/index.html", status: "changed" }],
    visionFile: { updated: true },
  });
  expect(shown?.visionDiff).toContain('+The home page is headed "Our wall", in green.');
  expect(shown?.reused.scenarios).toEqual(["counts", "needs-key", "newest-first", "seed", "smoke"]);
  expect(shown?.reused.probes.length).toBeGreaterThan(3);
  expect(looked.json(looked.run.releases[0].proof).rehearsal).toBeDefined();
  const [{ before, after }] = shown.pictures;
  expect(readFileSync(before)).not.toEqual(readFileSync(after));

  await shop.undo();
  expect([readFolder(shop.appDir), readFileSync(shop.vision, "utf8")]).toEqual([built, WALL_VISION]);
  const recording = join(shop.dir, "look.jsonl");
  writeFileSync(recording, exportRecording(shop.settings, looked));
  const replaying = { ...shop.context, settings: withModel(shop.settings, `replay:${recording}`) };
  await expect(runOperation("app_change", { app: "wall", text: "Another" }, replaying)).rejects.toMatchObject({
    code: "recording_mismatch",
  });
  expect(await runOperation("app_change", { app: "wall", text: RENAME }, replaying)).toMatchObject({
    status: "ready",
    cause: null,
  });

  const renamed = readFolder(shop.appDir);
  shop.recast(
    scriptedTeam({
      ...bugSorting,
      "scenarios/1/1": refuses(""),
      "scenarios/1/2": call("decline", { reason: "An empty one is refused." }),
    }),
  );
  const unseen = await shop.change("Blank messages get pinned");
  expect(endOf(unseen)).toMatch(
    /^stuck: not_reproduced: Could not reproduce.*An empty one is refused.*blank .* passes on the app as it is/,
  );
  expect(readFolder(shop.appDir)).toEqual(renamed);

  shop.recast(
    scriptedTeam({
      ...bugSorting,
      "scenarios/2/1": refuses("  "),
      "bug/1/1": handInEdits(["src/messages.js", "!body.text)", "!body.text?.trim())"]),
    }),
  );
  const mended = await shop.resume(unseen.id, { hint: "It was two spaces." });
  expect(endOf(mended)).toBe("ready");
  expect(shop.turnsOf(mended).slice(3)).toEqual([
    "tester/scenarios/2/1",
    "engineer/bug/1/1",
    "judge/bug/1/1",
    "tester/review-1/1/1",
  ]);
  expect(changeView(mended)).toMatchObject({ visionDiff: "", reused: { scenarios: [], probes: [] } });
  expect(existsSync(join(shop.appDir, "spec/scenarios/blank.json"))).toBe(true);

  const source = join(shop.appDir, "src/messages.js");
  const repaired = shop.read("src/messages.js");
  writeFileSync(source, repaired.replace(".trim()", ".trimStart()"));
  await expect(shop.undo()).rejects.toMatchObject({ code: "undo_clash" });
  writeFileSync(source, `${repaired}// Mine.\n`);
  expect(await shop.undo()).toMatchObject({ undone: { summary: "Refuse a blank message" } });
  expect(shop.read("src/messages.js")).toBe(`${String(built["src/messages.js"])}// Mine.\n`);
  expect([shop.status(), existsSync(join(shop.appDir, "spec/scenarios/blank.json"))]).toEqual(["", false]);
  const { items } = await runOperation("app_history", { app: "wall" }, shop.context);
  expect(items.map(({ details, undone, undoable }) => [details?.path, undone, undoable])).toEqual([
    ["bug", true, false],
    ["look", false, true],
    ["look", true, false],
  ]);

  writeFileSync(shop.vision, WALL_VISION);
  shop.recast(scriptedTeam(sorted({ path: "look", summary: "Name it as before", files: ["public/index.html"] })));
  expect(endOf(await shop.build())).toMatch(
    /^planned: undoes_change: .*no longer says "The home page is headed "Our wall"/,
  );
});

test("a feature that the owner's file missed outlasts their next build, and its deployed migration outlasts an undo", async () => {
  const shop = await openWall();
  writeFileSync(shop.vision, WALL_VISION.replace("with the key", "who holds the key"));
  writeFileSync(join(shop.dir, "logo.svg"), "<svg/>");
  writeFileSync(join(shop.dir, "private.png"), "not for the public");
  const migration = "migrations/0002_stamp.sql";
  shop.recast(
    scriptedTeam({
      ...sorted({
        path: "look",
        summary: "Keep when a message was pinned",
        edits: [{ old: "", new: "Each message keeps the time at which it was pinned." }],
        routes: ["pin"],
        files: ["src/messages.js"],
        serve: ["public/logo.svg"],
      }),
      "plan/1/1": call("submit_plan", {
        requirements: [{ id: "R5", text: "A message keeps its time.", sentences: ["S5"], proof: "scenario" }],
        assumptions: [{ text: "Times are in seconds.", sentences: ["S5"] }],
        tasks: [{ id: "stamp", role: "engineer", goal: "Store the time.", requirements: ["R5"] }],
      }),
      "blueprint/1/1": call("submit_blueprint", {
        tables: [{ ...messagesTable, task: "stamp", columns: [...messagesTable.columns, "at INTEGER"] }],
        files: [{ path: "src/messages.js", task: "stamp", purpose: "Messages" }],
      }),
      "scenarios/1/1": call("submit_scenarios", {
        scenarios: [
          {
            id: "stamped",
            name: "keeps the time",
            covers: ["R5"],
            clock: "2030-01-01T00:00:00Z",
            frozen: true,
            steps: [pinStep("a"), { store: "DB", expect: { text: { $contains: "1893456000" } } }],
          },
        ],
      }),
      "stamp/1/1": handIn({
        [migration]: "ALTER TABLE messages ADD COLUMN at INTEGER;\n",
        "src/messages.js": shop
          .read("src/messages.js")
          .replace(
            '(text) VALUES (?)").bind(body.text',
            '(text, at) VALUES (?, ?)").bind(body.text, Date.now() / 1000',
          ),
      }),
    }),
  );
  const record = await shop.change("Keep the time", { files: ["logo.svg", "private.png"] });
  expect(endOf(record)).toBe("ready");
  expect(changeView(record)).toMatchObject({
    path: "feature",
    longerWay: expect.stringContaining("src/messages.js"),
    visionFile: { updated: false },
  });
  expect(record.run.plan?.assumptions).toHaveLength(2);
  expect(["logo.svg", "private.png"].map((name) => existsSync(join(shop.appDir, "public", name)))).toEqual([
    true,
    false,
  ]);
  const judged = /<work>(.*)<\/work>/s.exec(shop.asked("judge/scenarios/1/1")?.prompt ?? "")?.[1];
  expect([judged?.includes("keeps the time"), judged?.includes("a stranger cannot pin")]).toEqual([true, false]);
  expect(eventsOf(record, "sabotage.ran")[0]?.results.map(({ kind }) => kind)).toEqual(["drop_writes"]);

  shop.recast(scriptedTeam(sorted({ path: "look", summary: "Reword the vision" })));
  const merged = await shop.build({ planOnly: true });
  expect([endOf(merged), changeView(merged)?.visionDiff]).toEqual([
    "planned",
    expect.not.stringContaining("keeps the time"),
  ]);

  appendFileSync(join(shop.appDir, "README.md"), "Mine.\n");
  updateEnvironment({ appDir: shop.appDir, env: "staging", account: "a" }, () => ({
    migrations: { "0002_stamp.sql": "digest" },
  }));
  expect(await shop.undo()).toMatchObject({
    keptMigrations: [migration],
    notes: [expect.stringContaining("stays"), expect.any(String)],
  });
  expect(readAppSpec(shop.appDir).vision.text).toBe(WALL_VISION);
  expect(await runOperation("app_verify", { app: "wall", browser: false }, shop.context)).toMatchObject({
    findings: [],
  });

  writeFileSync(shop.vision, "Anyone can see how many messages there are.\n");
  shop.recast(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { remove: ["requirements:R1", "requirements:R2", "requirements:R4"] }),
    }),
  );
  expect(endOf(await shop.build())).toMatch(/^planned: drops_most: This would drop 3 of the 4 requirements/);
});
