import { expect, test } from "vitest";
import { sampleChanges } from "../../src/evals/sample-changes.ts";
import { changeView } from "../../src/operations/views/change-view.ts";
import { corpusApp } from "../support/corpus.ts";
import { isCalibration } from "../support/scripted-judge.ts";
import { endOf, eventsOf, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { wishboardLook } from "../support/wishboard-changes.ts";

test("a wishboard that the release built gets its new look in three short turns", async () => {
  const shop = await openWorkshop(scriptedTeam(wishboardLook));
  corpusApp("wishboard", shop.settings.out);
  const record = await shop.change(sampleChanges().get("wishboard-look").text, { app: "wishboard", browser: true });

  expect(endOf(record)).toBe("ready");
  const turns = eventsOf(record, "turn.asked").filter(({ task }) => !isCalibration(task));
  expect(turns.map(({ role }) => role)).toEqual(["planner", "designer", "judge"]);
  expect(turns.reduce((sum, { chars }) => sum + chars, 0)).toBeLessThan(60_000);
  expect(new Set(record.run.scenarioStatus.values())).toEqual(new Set(["passed"]));
  expect(record.run.frozen?.changed).toContain("phone-journey");
  expect(changeView(record)?.pictures.filter(({ before, after }) => before && after).length).toBeGreaterThan(1);
});
