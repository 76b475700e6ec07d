import { call } from "./scripted-model.ts";
import { type Lines, scriptedTeam } from "./scripted-team.ts";
import { listStep, pinStep, WALL_VISION, wallScenarios } from "./wall-app.ts";

const LATEST = `\nexport async function latest({ env }) {\n  return json({ text: await env.CACHE.get("latest") });\n}\n`;
export const withLatest = (source: string) =>
  source.replace(
    "  return json({ text: body",
    '  await env.CACHE.put("latest", body.text);\n  return json({ text: body',
  ) + LATEST;
const latestStep = (text: string | null) => ({
  http: "GET /api/latest",
  route: "latest",
  expect: { status: 200, json: { text } },
});

/** The second version drops the count and shows the latest message, which needs a binding that the plan missed. */
export const SECOND_VISION = WALL_VISION.replace(
  "Anyone can see how many messages there are.",
  "The latest message has an address of its own.",
);
export const secondPlan = {
  remove: ["requirements:R3"],
  requirements: [{ id: "R5", text: "The latest message has its own address.", sentences: ["S5"], proof: "scenario" }],
  tasks: [{ id: "latest", role: "engineer", goal: "Serve the latest message.", requirements: ["R5"] }],
};
export const secondVersion = (lines: Lines) =>
  scriptedTeam({
    "plan/1/1": call("submit_plan", secondPlan),
    "blueprint/1/1": call("submit_blueprint", {
      remove: ["routes:count", "files:src/count.js"],
      routes: [
        {
          id: "latest",
          method: "GET",
          path: "/api/latest",
          handler: "src/messages.js#latest",
          statuses: [200],
          does: "{text}",
        },
      ],
      files: [{ path: "src/messages.js", task: "latest", purpose: "Messages" }],
    }),
    "scenarios/1/1": call("submit_scenarios", {
      remove: ["scenarios:counts", "scenarios:needs-key"],
      scenarios: [
        { id: "latest", name: "shows the latest", covers: ["R5"], steps: [pinStep("new"), latestStep("new")] },
        { id: "smoke", name: "lists", kind: "smoke", steps: [listStep({ $len: { $gte: 0 } })] },
        {
          id: "keeps",
          name: "keeps old messages",
          kind: "upgrade",
          covers: ["R2"],
          steps: [pinStep("old"), { upgrade: true }, listStep(["old"])],
        },
      ],
    }),
    "scenarios/1/2": call("submit_scenarios", { scenarios: [wallScenarios[0]] }),
    "latest/1/1": call("report_blocker", { kind: "need_blueprint_change", reason: "I need a KV binding." }),
    "latest.ruling-1/1/1": call("submit_blueprint", {
      bindings: [{ name: "CACHE", kind: "kv", purpose: "The latest message" }],
    }),
    ...lines,
  });
