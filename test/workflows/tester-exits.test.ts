import { expect, test } from "vitest";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, openWorkshop, reviewOf, scriptedTeam } from "../support/scripted-team.ts";
import { wallBlueprint, wallScenarios } from "../support/wall-app.ts";

const uncounted = wallScenarios.filter(({ id }) => id !== "counts");
const untestable = (...ids: string[]) => ids.map((id) => ({ id, reason: "No step shows it." }));

test("a requirement that no scenario can show is reviewed and listed, but not many of them", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "scenarios/1/1": call("submit_scenarios", { scenarios: uncounted, untestable: untestable("R2", "R3", "R9") }),
      "scenarios/1/2": call("submit_scenarios", { remove: ["untestable:R2", "untestable:R9"] }),
      "review-1/1/1": reviewOf(undefined, ["R3"]),
    }),
  );
  expect(endOf(await shop.build())).toBe("ready");
  expect(shop.asked("tester/scenarios/1/2")?.results[0]).toMatch(/unknown_requirement.*R9.*too_many_untestable/s);
  expect(shop.asked("judge/scenarios/1/1")?.prompt).toContain("R3: No step shows it.");
  expect(shop.asked("tester/review-1/1/1")?.prompt).toContain("Review each of: R3,");
  const { plan, amendments } = readAppSpec(shop.appDir);
  expect(plan.requirements.map(({ proof }) => proof)).toEqual(["scenario", "scenario", "review", "scenario"]);
  expect(amendments).toMatchObject([{ target: "requirement", ids: ["R3"] }]);
});

test("the tester sends a blueprint back, keeps its draft, and the builders get the amended one", async () => {
  const route = { ...wallBlueprint.routes[2], does: "Answers {count}, a whole number" };
  const shop = await openWorkshop(
    scriptedTeam({
      "scenarios/1/1": call("submit_scenarios", { scenarios: uncounted, more: true }),
      "scenarios/1/2": call("decline", { reason: "The count has no type." }),
      "scenarios.ruling-1/1/1": call("submit_blueprint", { routes: [route] }),
      "scenarios/2/1": call("submit_scenarios", { scenarios: wallScenarios.filter(({ id }) => id === "counts") }),
    }),
  );
  expect(endOf(await shop.build())).toBe("ready");
  expect(shop.asked("architect/scenarios.ruling-1/1/1")?.prompt).toContain("The count has no type.");
  expect(shop.asked("engineer/count/1/1")?.prompt).toContain(route.does);
  expect(readAppSpec(shop.appDir).amendments).toMatchObject([{ target: "blueprint", ids: ["routes:count"] }]);
});

test("a tester and an architect who cannot agree end stuck with the tester's reason, and a hint goes on", async () => {
  const objection = call("decline", { reason: "Nobody can sign in." });
  const stands = call("decline", { reason: "The blueprint stands." });
  const rulings = Object.fromEntries([1, 2, 3].map((round) => [`scenarios.ruling-${round}`, stands]));
  const shop = await openWorkshop(scriptedTeam({ scenarios: objection, ...rulings }));
  const stuck = await shop.build();
  expect(endOf(stuck)).toMatch(/^stuck: blueprint_untestable.*Nobody can sign in/s);
  expect(eventsOf(stuck, "ruling.made")).toHaveLength(2);
  expect(shop.asked("tester/scenarios/2/1")?.prompt).toContain("The blueprint stands.");

  shop.recast(scriptedTeam({ ...rulings, "scenarios/4/1": call("submit_scenarios", { scenarios: wallScenarios }) }));
  expect(endOf(await shop.resume(stuck.id, { hint: "Use the key." }))).toBe("ready");
});

test("an author who gives up in words leaves those words and the draft's findings in the stuck run", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      scenarios: { text: "I cannot count." },
      "scenarios/1/1": call("submit_scenarios", { scenarios: uncounted }),
    }),
  );
  const { run } = await shop.build();
  expect(run.findings).toMatchObject([
    { code: "not_submitted", message: expect.stringContaining("I cannot count.") },
    { code: "requirement_uncovered" },
  ]);
});
