import { call } from "../lib/api.js";
import { moment, plural, words } from "../lib/format.js";
import { danger, field, form, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { amendmentLine, listCard, notRunLine } from "../views/checks.js";
import { diffView } from "../views/diff.js";
import { badge, bullets, card, checklist, disclosure, empty, facts, labelOf } from "../views/parts.js";
import { attention } from "./attention.js";
import { secretField } from "./fields.js";

const short = (id) => h("code", id.slice(0, 7));

const RESOURCES = { worker: "Worker", d1: "D1 database", kv: "KV namespace", r2: "R2 bucket", queue: "Queue" };
const ACTIONS = {
  create: ["planned", "To create"],
  keep: ["done", "Kept"],
  adopt: ["blocked", "To take over"],
  replace: ["failed", "To replace"],
  delete: ["failed", "To delete"],
};

/** For each action: the request's title, and the button that approves it. */
const REQUESTS = {
  deploy: [(app, env) => `Deploy ${app} to ${env}`, () => primary("Approve and deploy")],
  rollback: [(app, env) => `Roll back ${app} in ${env}`, () => primary("Approve and roll back")],
  restore: [(app, env) => `Restore ${app} in ${env}`, () => danger("Approve and restore")],
  destroy: [(app, env) => `Destroy ${app} in ${env}`, () => danger("Approve and destroy")],
};

const shipsCode = ({ action }) => action === "deploy" || action === "rollback";

const OUTCOMES = {
  not_needed: "This needs no approval.",
  not_asked: "The app is being proven again. Approval is asked for after that.",
  approved: "Approved. It is under way.",
  used: "Approved, and used. An approval works only once.",
  rejected: "Rejected. Nothing was changed.",
  void: "This request is void: what it asked about has changed.",
};

const UNKNOWN_CONTENTS = { hand: "put there by hand", edited: "edited by hand" };

const libraryLine = ({ path, from, packages }) =>
  `${path}: ${UNKNOWN_CONTENTS[from] ?? packages.map(({ name, version }) => `${name} ${version}`).join(", ")}`;

function target({ env, account, worker, url, routes, live, returnTo, commit, resources, ...plan }, isWaiting) {
  const { migrations, classMigrations, libraries, backup, rehearsal } = plan;
  const liveNow = live?.commit ? ["Commit ", short(live.commit)] : live && `Version ${live.version}`;
  const pending = [...migrations, ...classMigrations.map((tag) => `Durable Objects: ${tag}`)];
  const code = [
    [isWaiting ? "Live now" : "Live before", liveNow ?? "Nothing: this is the first deploy"],
    [returnTo ? "Back to" : "Ships", ["Commit ", short(commit)]],
    ["Migrations", pending.join("\n") || "None pending"],
    ["Rehearsal", rehearsal],
    ["Libraries", libraries?.map(libraryLine).join("\n")],
  ];
  const resourceRow = ({ kind, name, action }) =>
    h(
      "li.row.spread",
      h("span", h("code", name), " ", h("span.quiet.small", RESOURCES[kind] ?? kind)),
      badge(...ACTIONS[action]),
    );
  return card(
    shipsCode(plan) ? "Where it goes" : "What it touches",
    facts([
      ["Environment", h("b", words(env))],
      ["Account", account.name === account.id ? account.id : [account.name, " ", h("code.quiet", account.id)]],
      ["Worker", worker],
      ["Address", [...new Set([url, ...routes.map(({ pattern }) => pattern)])].join("\n")],
      ...(shipsCode(plan) ? code : []),
      ["From the backup", backup && `${moment(backup.takenAt)}\n${backup.dir}`],
    ]),
    resources.length > 0 &&
      h("div.requirement.stack.tight", h("h3.label", "Resources"), h("ul.stack.tight", resources.map(resourceRow))),
  );
}

function proofCard({ scenarios, probes, probesNotRun, requirements, rehearsed }) {
  const proven = requirements.filter(({ state }) => state === "proven");
  const others = requirements.filter(({ state }) => state !== "proven");
  const tally = (passed, total, noun, verb) => [
    passed === total ? "passed" : "unproven",
    `${passed} of ${plural(total, noun)} ${verb}`,
  ];
  const totals = [
    tally(proven.length, requirements.length, "requirement", "proven"),
    tally(scenarios.passed, scenarios.total - scenarios.skipped, "scenario", "passed"),
    scenarios.skipped > 0 && [
      "skipped",
      `${plural(scenarios.skipped, "more scenario")} skipped, for want of an earlier version or a browser`,
    ],
    tally(probes.passed, probes.total, "probe", "passed"),
    rehearsed && ["passed", "The upgrade from the live commit was rehearsed"],
  ];
  const row = ({ id, text, state }) => [state, [h("span.id", id), " ", text], state !== "proven" && labelOf(state)];
  return card(
    "Proof",
    checklist(totals.filter(Boolean), (total) => total),
    probesNotRun.length > 0 &&
      h("div.requirement.stack.tight", h("h3.label", "Probes that did not run"), bullets(probesNotRun.map(notRunLine))),
    others.length > 0 &&
      h("div.requirement.stack.tight", h("h3.label", "Not proven by a scenario"), checklist(others, row)),
    proven.length > 0 && disclosure("The proven requirements", {}, checklist(proven, row)),
  );
}

function rejection({ runId, digest }) {
  const send = async ({ reason }) => void (await call("deploy_reject", { runId, digest, reason: reason || undefined }));
  const why = field("Why (optional)", { name: "reason", maxlength: 2000 });
  return disclosure("Reject it", {}, form(`reject-${digest}`, send, why, h("div", danger("Reject this request"))));
}

function decision({ runId, app, digest, plan, expiresAt }) {
  async function send({ typedName, ...values }) {
    const given = Object.entries(values).map(([name, value]) => [name, value.trim()]);
    const secrets = Object.fromEntries(given.filter(([, value]) => value));
    await call("deploy_approve", { runId, digest, typedName, secrets });
  }
  const name = { name: "typedName", required: true, autocapitalize: "none", spellcheck: "false", "data-once": true };
  return form(
    `decide-${digest}`,
    send,
    plan.missingSecrets.length > 0 && [
      h("p.quiet.small", "Cloudflare does not have these secrets yet. A value goes there, and into no log."),
      plan.missingSecrets.map((secret) => secretField(secret.name, secret)),
    ],
    field(`Type ${app} to approve`, name),
    h("div", REQUESTS[plan.action][1]()),
    h(
      "p.quiet.small",
      "It holds for this request alone (",
      h("code", digest.slice(0, 12)),
      `), once, until ${moment(expiresAt)}.`,
    ),
  );
}

/** What became of the request. That is more than the decision: an approved upload can still fail. */
function outcome(title, { state, decided }, run, links) {
  const result = attention(run, links);
  const decider =
    decided && `${state === "rejected" ? "Rejected" : "Approved"} by ${decided.by}, ${moment(decided.at)}.`;
  return h(
    "div.stack.tight",
    { role: "status" },
    result ?? card(title, h("p", OUTCOMES[state])),
    decider && h("p.quiet.small", decider),
  );
}

export const approvalTab = {
  label: "Approval",
  offered: (run) => Boolean(run.deploy),
  load: ({ run }) => run.deploy && call("deploy_approval", { runId: run.id, diff: true }),
  view(view, { run, links }) {
    if (!view)
      return (
        attention(run, links) ??
        empty(run.status === "running" ? "The plan is being made." : "This run has planned no deploy.")
      );
    const { app, plan, warnings, proof, state } = view;
    const title = REQUESTS[plan.action][0](app, plan.env);
    const waiting = state === "waiting" && run.status === "needs_approval";
    const evidence = [
      warnings.length > 0 && h("section.card.attention.warn.stack", h("h2", "Read this first"), bullets(warnings)),
      target(plan, waiting),
      proof && proofCard(proof),
      listCard("Amended during the build", view.amendments.map(amendmentLine)),
      listCard("Assumptions", view.assumptions),
      listCard("What a local run cannot prove", proof?.notes ?? []),
      shipsCode(plan) &&
        card(
          "Changes from what is live",
          view.diff
            ? disclosure(plural(view.changedFiles.length, "file"), { open: plan.live !== null }, diffView(view.diff, 0))
            : "No file differs.",
        ),
    ];
    return h(
      "div.split.decide",
      h("div.stack.loose", evidence),
      waiting
        ? h("div.verdict", card(title, decision(view), rejection(view)))
        : h("div.verdict.settled", { key: "settled" }, outcome(title, view, run, links)),
    );
  },
};
