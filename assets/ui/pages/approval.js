import { call } from "../lib/api.js";
import { moment, plural, words } from "../lib/format.js";
import { button, field, form, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { amendmentLine, listCard, notRunLine } from "../views/checks.js";
import { diffView } from "../views/diff.js";
import { badge, bullets, card, checklist, disclosure, empty, facts, labelOf } from "../views/parts.js";

const short = (id) => h("code", id.slice(0, 7));

const RESOURCES = { worker: "Worker", d1: "D1 database", kv: "KV namespace", r2: "R2 bucket", queue: "Queue" };
const ACTIONS = {
  create: ["planned", "To create"],
  keep: ["done", "Kept"],
  adopt: ["blocked", "To take over"],
};

const OUTCOMES = {
  not_needed: "This deploy needs no approval.",
  not_asked: "The app is being proven again. Approval is asked for after that.",
  approved: "Approved.",
  used: "Approved, and used. An approval works only once.",
  rejected: "Rejected. Nothing was deployed.",
  expired: "This request has expired.",
  void: "This request is void: what it asked about has changed.",
};

export const secretField = (name, { purpose, optional }) =>
  field(optional ? `${name} (optional)` : name, {
    name,
    type: "password",
    // Browsers ignore "off" on a password field, and would offer a saved login.
    autocomplete: "new-password",
    required: !optional,
    help: purpose,
  });

const UNKNOWN_CONTENTS = { hand: "put there by hand", edited: "edited by hand" };

const libraryLine = ({ path, from, packages }) =>
  `${path}: ${UNKNOWN_CONTENTS[from] ?? packages.map(({ name, version }) => `${name} ${version}`).join(", ")}`;

function target({ env, account, worker, url, routes, live, returnTo, commit, resources, ...plan }) {
  const { migrations, classMigrations, libraries } = plan;
  const liveNow = live?.commit ? ["Commit ", short(live.commit)] : live && `Version ${live.version}`;
  const pending = [...migrations, ...classMigrations.map((tag) => `Durable Objects: ${tag}`)];
  const resourceRow = ({ kind, name, action }) =>
    h(
      "li.row.spread",
      h("span", h("code", name), " ", h("span.quiet.small", RESOURCES[kind] ?? kind)),
      badge(...ACTIONS[action]),
    );
  return card(
    "Where it goes",
    facts([
      ["Environment", h("b", words(env))],
      ["Account", account.name === account.id ? account.id : [account.name, " ", h("code.quiet", account.id)]],
      ["Worker", worker],
      ["Address", [...new Set([url, ...routes.map(({ pattern }) => pattern)])].join("\n")],
      ["Live now", liveNow ?? "Nothing: this is the first deploy"],
      [returnTo ? "Back to" : "Ships", ["Commit ", short(commit)]],
      ["Migrations", pending.join("\n") || "None pending"],
      ...(libraries ? [["Libraries", libraries.map(libraryLine).join("\n")]] : []),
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
    tally(scenarios.passed, scenarios.total, "scenario", "passed"),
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

function decision({ runId, app, digest, plan, expiresAt }) {
  async function send({ reject, typedName, ...secrets }) {
    if (reject) await call("deploy_reject", { runId, digest });
    else {
      const given = Object.entries(secrets).map(([name, value]) => [name, value.trim()]);
      await call("deploy_approve", {
        runId,
        digest,
        typedName,
        secrets: Object.fromEntries(given.filter(([, value]) => value)),
      });
    }
  }
  return form(
    `decide-${digest}`,
    send,
    plan.missingSecrets.length > 0 && [
      h("p.quiet.small", "Cloudflare does not have these secrets yet. A value goes there, and into no log."),
      plan.missingSecrets.map((secret) => secretField(secret.name, secret)),
    ],
    field(`Type ${app} to approve`, { name: "typedName", required: true, autocapitalize: "none", spellcheck: "false" }),
    h(
      "div.row",
      primary(plan.action === "deploy" ? "Approve and deploy" : "Approve and roll back"),
      button("Reject", { name: "reject", value: "yes", formnovalidate: true }),
    ),
    h(
      "p.quiet.small",
      "It holds for this release alone (",
      h("code", digest.slice(0, 12)),
      `), once, until ${moment(expiresAt)}.`,
    ),
  );
}

function outcome({ state, decided }, { status }, links) {
  const text = status === "cancelled" && state === "waiting" ? "The run was cancelled." : OUTCOMES[state];
  return [
    h("p", { role: "status" }, text),
    decided && h("p.quiet.small", `By ${decided.by}, ${moment(decided.at)}.`),
    h("p", h("a", { href: links.page("") }, "See where the run stands")),
  ];
}

export const approvalTab = {
  label: "Approval",
  offered: (run) => Boolean(run.deploy),
  load: ({ run }) => run.deploy && call("deploy_approval", { runId: run.id, diff: true }),
  view(view, { run, links }) {
    if (!view) return empty("This run has planned no deploy.");
    const { app, plan, warnings, proof, state } = view;
    const title = `${words(plan.action)} ${plan.action === "deploy" ? `${app} to` : `of ${app} in`} ${plan.env}`;
    const evidence = [
      warnings.length > 0 && h("section.card.attention.warn.stack", h("h2", "Read this first"), bullets(warnings)),
      target(plan),
      proof && proofCard(proof),
      listCard("Amended during the build", view.amendments.map(amendmentLine)),
      listCard("Assumptions", view.assumptions),
      listCard("What a local run cannot prove", proof?.notes ?? []),
      card(
        "Changes from what is live",
        view.diff
          ? disclosure(plural(view.changedFiles.length, "file"), { open: plan.live !== null }, diffView(view.diff, 0))
          : "No file differs.",
      ),
    ];
    const waiting = state === "waiting" && run.status === "needs_approval";
    return h(
      "div.split.decide",
      h("div.stack.loose", evidence),
      h("div.verdict", card(title, waiting ? decision(view) : outcome(view, run, links))),
    );
  },
};
