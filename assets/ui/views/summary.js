import { compact, dollars, duration, moment, number, plural, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { badge, bar, icon, tag } from "./parts.js";

const STAGES = ["intake", "plan", "architecture", "scaffold", "scenarios", "build", "release"];

/** The run's status as a person would put it: nothing logs that a request has run out until somebody acts on it. */
export const stateOf = ({ status, deploy }) =>
  deploy?.approval === "expired" && ["needs_approval", "stuck"].includes(status) ? "expired" : status;

const ERRANDS = { deploy: "Deploy to", rollback: "Roll back", restore: "Restore", destroy: "Destroy" };

/** What a run does to which environment. */
export const errandOf = ({ kind, deploy }) =>
  deploy ? `${ERRANDS[deploy.action]} ${deploy.env}` : kind !== "build" && words(kind);

function answersFrom({ sources, models }) {
  const providers = new Set(Object.values(models).filter((model) => !/^(relay$|replay:)/.test(model)));
  const names = { replay: "Replay of recorded answers", relay: "Relay", provider: [...providers].join(", ") };
  return sources.map((source) => names[source]);
}

export function runHeading(run) {
  const until = run.status === "running" ? Date.now() : Date.parse(run.updatedAt);
  const origin = run.rewoundFrom && `rewound to ${run.rewoundFrom.task}`;
  const details = [moment(run.startedAt), duration(until - Date.parse(run.startedAt)), origin].filter(Boolean);
  return h(
    "div.stack.tight",
    h("div.row", h("h1", run.app), h("span", { role: "status" }, badge(stateOf(run)))),
    h(
      "p.row.quiet.small",
      h("code", run.id),
      h("span", details.join(" · ")),
      [errandOf(run), ...answersFrom(run)].filter(Boolean).map(tag),
    ),
  );
}

function stageState(run, distance) {
  if (distance > 0) return "pending";
  const through = ["ready", "deployed", "planned"].includes(run.status);
  return distance < 0 || through ? "done" : stateOf(run);
}

export function stages(run) {
  const all = run.stage === "deploy" ? [...STAGES, "deploy"] : STAGES;
  const steps = all.map((stage, index) => {
    const state = stageState(run, index - all.indexOf(run.stage));
    const attributes = { class: state === "done" && "through", "aria-current": stage === run.stage && "step" };
    return h("li", attributes, icon(state), h("span", words(stage)));
  });
  return h("ol.stages", { "aria-label": "Stages" }, steps);
}

const tile = (label, value, whole, picture, note) =>
  h(
    "div.tile",
    h("h2", label),
    h("p.figure", value, h("span", whole && ` of ${whole}`)),
    picture,
    h("p.quiet.small", note),
  );

const mention = (counts) =>
  Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ");

function requirementTile({ total, proven, reviewed, manual, unproven, failed }) {
  const shares = [
    ["good", proven],
    ["info", reviewed + manual],
    ["bad", failed],
  ];
  const rest = mention({ failed, reviewed, "to check by hand": manual, unproven });
  const note = total === 0 ? "No plan yet" : rest || "All by running the app";
  return tile("Requirements proven", number(proven), total > 0 && number(total), bar(total, shares), note);
}

function scenarioTile({ total, passed, failed, skipped }, probesNotRun) {
  const shares = [
    ["good", passed],
    ["warn", skipped],
    ["bad", failed],
  ];
  const rest = mention({ failed, skipped, "not run yet": total - passed - failed - skipped });
  const unprobed = probesNotRun > 0 && `${plural(probesNotRun, "probe")} did not run`;
  const note =
    total === 0 ? "None written yet" : [rest, unprobed].filter(Boolean).join("; ") || "In the Workers runtime";
  return tile("Scenarios passed", number(passed), total > 0 && number(total), bar(total, shares), note);
}

function taskTile(tasks) {
  const having = (status) => tasks.filter((task) => task.status === status).length;
  const shares = [
    ["good", having("done")],
    ["busy", having("running")],
    ["bad", having("stuck")],
  ];
  const attempts = tasks.reduce((sum, task) => sum + task.attempts, 0);
  const whole = tasks.length > 0 && number(tasks.length);
  return tile("Tasks done", number(having("done")), whole, bar(tasks.length, shares), plural(attempts, "attempt"));
}

function spendTile({ usage, caps }) {
  const tokens = usage.inputTokens + usage.outputTokens;
  const turns = plural(usage.turns, "turn");
  const used = (amount, cap) => bar(cap, [[amount >= 0.9 * cap ? "warn" : "busy", amount]]);
  if (usage.costUsd === null) {
    const note = usage.estimated ? `${turns}, estimated` : turns;
    return tile("Tokens used", compact(tokens), compact(caps.maxTokens), used(tokens, caps.maxTokens), note);
  }
  const note = `${turns}, ${compact(tokens)} of ${compact(caps.maxTokens)} tokens`;
  return tile("Spent", dollars(usage.costUsd), dollars(caps.maxCostUsd), used(usage.costUsd, caps.maxCostUsd), note);
}

export const tiles = (run) =>
  h(
    "div.tiles",
    { key: "tiles" },
    requirementTile(run.requirements),
    scenarioTile(run.scenarios, run.probesNotRun),
    taskTile(run.tasks),
    spendTile(run),
  );
