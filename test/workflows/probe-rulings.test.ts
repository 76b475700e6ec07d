import { expect, test } from "vitest";
import { runReport } from "../../src/operations/views/report.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, handIn, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { listStep, pinStep, wallBlueprint, wallFiles, wallScenarios } from "../support/wall-app.ts";

const [pin, ...routes] = wallBlueprint.routes;

/** A second way to pin, after which no scenario reads. */
const blueprint = { ...wallBlueprint, routes: [pin, { ...pin, id: "repin", path: "/api/repins" }, ...routes] };
const repin = { ...pinStep("again"), http: "POST /api/repins", route: "repin" };
const unread = { id: "repins", name: "pins again", covers: ["R1"], steps: [repin] };
const start = { id: "repin-lasts", name: "lists it", covers: ["R2"], steps: [repin, listStep(["again"])] };

test("a probe with no start goes back to the tester, whose scenario then lets it run", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "blueprint/1/1": call("submit_blueprint", blueprint),
      "scenarios/1/1": call("submit_scenarios", { scenarios: [...wallScenarios, unread] }),
      "repair-1-tester/1/1": call("submit_scenarios", { scenarios: [start] }),
    }),
  );
  const record = await shop.build();

  expect(endOf(record)).toBe("ready");
  expect(shop.asked("tester/repair-1-tester/1/1")?.prompt).toContain(
    "restart-repin (route repin): no scenario makes a request after it",
  );
  expect(record.run.releases.map(({ probesNotRun = 0 }) => probesNotRun > 0)).toEqual([true, false]);
});

test("a builder disputes a probe, and the architect's waiver stands in the report", async () => {
  const lax = wallFiles.store["src/messages.js"].replace(/if \(!body.text\).*/, 'body.text ??= "";');
  const reason = "An empty pin is wanted.";
  const shop = await openWorkshop(
    scriptedTeam({
      "store/1/1": handIn({ ...wallFiles.store, "src/messages.js": lax }),
      "store/1/2": call("report_blocker", { kind: "probe_wrong", reason }),
      "store.ruling-1/1/1": call("submit_blueprint", { waivers: [{ probe: "bad-input-pin", reason }] }),
    }),
  );
  const record = await shop.build();

  expect(endOf(record)).toBe("ready");
  expect(shop.asked("architect/store.ruling-1/1/1")?.prompt).toContain("Probe bad-input-pin failed");
  // The files pass as they stand, so the builder is not asked again. The judge still is.
  expect(shop.asked("engineer/store/2/1")).toBeUndefined();
  expect(shop.asked("judge/store/2/1")?.prompt).toContain('body.text ??= ""');
  expect(runReport(record, shop.settings).probesNotRun).toEqual([
    { id: "bad-input-pin", kind: "bad_input", why: `the architect waived it: ${reason}` },
  ]);
});
