import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Turn } from "../../src/domain/turn.ts";
import { runReport } from "../../src/operations/views/report.ts";
import { verifyLog } from "../../src/store/runs/runs.ts";
import { piecesIn } from "../support/scripted-judge.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { wallBlueprint, wallFiles, wallPlan } from "../support/wall-app.ts";

const design = {
  brief: "A calm wall.",
  type: "classic",
  hue: 150,
  paper: "warm",
  header: "band",
  density: "airy",
  corners: "soft",
};
const home = wallFiles.page["public/index.html"];
const listing = home.replace(
  "</main>",
  `<p id="all"></p></main><script type="module">
try {
  const { messages } = await (await fetch("/api/messages")).json();
  document.querySelector("#all").textContent = messages.join(", ");
} catch {
  document.querySelector("#all").textContent = "Could not load the messages. Reload to try again.";
}
</script>`,
);
const goto = (on: string, width = "phone") => ({ name: "use", input: { width, steps: [{ do: "goto", on }] } });
const finish = { name: "finish", input: { receipts: ["check"] } };
const checkAndLook = [
  { name: "check", input: {} },
  { name: "look", input: {} },
];

test("the designer and the judge see the pages, and what the walk-through finds is mended or listed", async () => {
  const findings = [
    { problem: "No message is shown.", visits: [1], spoils: "S2", see: "kept" },
    { problem: "The count is nowhere.", visits: [1], spoils: "S3", see: "1 message" },
    { problem: "The heading is missing.", visits: [1], spoils: "S4", see: "The wall" },
    { problem: "The lost page is plain.", visits: [2] },
  ];
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", {
        ...wallPlan,
        tasks: wallPlan.tasks.map((task) => (task.id === "page" ? { ...task, dependsOn: ["count"] } : task)),
      }),
      "blueprint/1/1": call("submit_blueprint", { ...wallBlueprint, design }),
      "page/1/1": { toolCalls: [...writes(wallFiles.page), ...checkAndLook, finish] },
      "page/1/2": handIn({ "public/index.html": `${home}\n` }),
      "walk/1/1": {
        toolCalls: [goto("/"), goto("/typo", "laptop"), { name: "report", input: { summary: "Early.", findings: [] } }],
      },
      "walk/1/2": call("report", { summary: "Read the wall.", findings }),
      "repair-walk-1-designer/1/1": { toolCalls: [...writes({ "public/index.html": listing }), ...checkAndLook] },
      "repair-walk-1-designer/1/2": { toolCalls: [finish] },
      "repair-walk-2-designer": { text: "I cannot." },
    }),
  );
  const mockUp = '<svg xmlns="http://www.w3.org/2000/svg" width="4000" height="2000"><circle r="900"/></svg>';
  writeFileSync(join(shop.dir, "mock-up.svg"), mockUp);
  const record = await shop.build({ browser: true, files: ["mock-up.svg"] });
  const picturesOf = (key: string) => {
    const { turn = "" } = eventsOf(record, "turn.asked").find((asked) => asked.key === key) ?? {};
    return record.json<Turn>(turn).messages.flatMap((message) => ("pictures" in message && message.pictures) || []);
  };

  expect(endOf(record)).toBe("ready");
  expect(shop.read("public/base.css")).toContain("--hue: 150;");
  const looking = shop.asked("designer/page/1/2")?.prompt;
  expect(looking).toMatch(/A calm wall.*public\/index\.html \(.*had not yet seen the pictures/s);
  expect(looking).not.toContain("The blueprint: routes");
  expect(shop.asked("designer/page/1/3")?.results.at(-1)).toContain("not looked at your pages since your last write");
  const shown = [{ name: "the owner's /mock-up.svg", width: 1560 }, { width: 375 }, { width: 1280 }];
  expect(picturesOf("designer/page/1/2")).toMatchObject(shown);
  expect(picturesOf("judge/page/1/1")).toMatchObject(shown);
  expect(picturesOf("judge/count/1/1")).toEqual([]);
  const [graded] = piecesIn(shop.asked("judge/page/1/1") ?? expect.unreachable());
  expect(graded?.dimensions).toEqual(expect.arrayContaining(["layout", "hierarchy", "colour"]));

  const walked = shop.asked("tester/walk/1/2") ?? expect.unreachable();
  expect(walked.prompt).toContain("{{secret.WALL_KEY}}");
  expect(walked.prompt).not.toMatch(/api\/messages|newest-first/);
  expect(walked.results).toEqual([
    expect.stringContaining('heading "The wall"'),
    expect.stringContaining('link "Go to the home page"'),
    expect.stringContaining("answer of its own"),
  ]);
  const { pages, scenarios } = runReport(record, shop.settings);
  expect(pages.looked).toBe("seen");
  expect(pages.walk?.findings.map(({ status }) => status)).toEqual(["mended", "known", "not_reproduced", "polish"]);
  expect(pages.walk?.findings.every(({ picture }) => existsSync(picture))).toBe(true);
  expect(scenarios.find(({ id }) => id === pages.walk?.findings[0]?.scenario)).toMatchObject({ status: "passed" });
  expect(verifyLog(shop.settings, record.id).ok).toBe(true);
});

test("pages that pass after a ruling are shown to their designer at once, who need only finish", async () => {
  const doubt = { name: "report_blocker", input: { kind: "scenario_wrong", reason: "I doubt it.", target: "counts" } };
  const shop = await openWorkshop(
    scriptedTeam({
      "page/1/1": { toolCalls: [...writes(wallFiles.page), doubt] },
      "page.ruling-1/1/1": call("decline", { reason: "It stands." }),
    }),
  );
  const record = await shop.build({ browser: true });

  expect(endOf(record)).toBe("ready");
  expect(shop.asked("designer/page/2/1")?.prompt).toContain("What a look gives\nShown: /");
  expect(shop.asked("designer/page/2/2")).toBeUndefined();
});
