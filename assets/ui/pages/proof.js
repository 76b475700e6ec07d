// The tabs that are drawn from a run's report.
import { call } from "../lib/api.js";
import { plural } from "../lib/format.js";
import { h } from "../lib/h.js";
import { differences } from "../views/changes.js";
import { assumptionsCard, checkCards } from "../views/checks.js";
import { diffSize } from "../views/diff.js";
import { requirementView, scenarioView } from "../views/evidence.js";
import { badge, bullets, card, empty, icon } from "../views/parts.js";
import { legend, requirementsOf, sentenceState, visionText, withCode } from "../views/vision.js";
import { workView } from "../views/work.js";

const isBuild = (run) => run.kind === "build";
const reportOf = (run) => call("run_report", { runId: run.id });

/** A list beside what is chosen from it. A phone shows one at a time, with a way back. */
const split = ({ kind, list, detail, chosen, back }) =>
  h(
    "div.split",
    { class: `${kind}${chosen ? " chosen" : ""}` },
    h("div.list", list),
    h("div.detail.stack", { key: chosen }, chosen && h("a.back", { href: back.href }, `← ${back.label}`), detail),
  );

function sentenceDetail(sentence, { report, scenarios }, links) {
  const requirements = requirementsOf(sentence, report).map((requirement, position) => {
    const covering = scenarios.filter(({ covers }) => covers.includes(requirement.id));
    const views = covering.map((each, index) =>
      scenarioView(each, { links, place: requirement.id, open: position + index === 0 }),
    );
    return requirementView(requirement, report, views.length > 0 && h("div.stack.tight", views));
  });
  const assumed = report.assumptions.filter(({ sentences }) => sentences.includes(sentence.id));
  return h(
    "section.card.stack",
    h(
      "div.row.spread",
      h("h2.label", { "data-arrive": true }, `Sentence ${sentence.id}`),
      badge(sentenceState(sentence, report)),
    ),
    h("blockquote.prose", withCode(sentence.text)),
    requirements.length > 0 ? requirements : h("p.quiet", "No requirement comes from this sentence."),
    assumed.length > 0 &&
      h("div.requirement.stack.tight", h("h3.label", "Assumed"), bullets(assumed.map(({ text }) => text))),
  );
}

export const visionTab = {
  label: "Vision",
  offered: isBuild,
  async load({ run, item }) {
    const report = await reportOf(run);
    const sentence = report.sentences.find(({ id }) => id === item);
    const evidence = sentence && (await call("run_evidence", { runId: run.id, requirements: sentence.requirements }));
    return { report, sentence, scenarios: evidence?.scenarios };
  },
  view(data, { links, query }) {
    const { report, sentence } = data;
    const about = card(
      "How it was understood",
      report.summary && h("p.prose", report.summary),
      h("p.quiet", "Choose a sentence to see the requirements that come from it, and what proves them."),
    );
    return split({
      kind: "even",
      list: card(
        "The vision, sentence by sentence",
        legend(report),
        visionText(report, links, { chosenId: sentence?.id, leftId: query.from }),
      ),
      detail: sentence
        ? sentenceDetail(sentence, data, links)
        : [report.change && card("What this change does", differences(report)), about, assumptionsCard(report)],
      chosen: sentence?.id,
      back: { href: links.page("vision", { from: sentence?.id }), label: "All sentences" },
    });
  },
};

function workList(title, works, links, shown) {
  const row = ({ id, status, attempts, diff }) =>
    h(
      "a.work-row",
      { key: id, href: links.task(id), "aria-current": id === shown?.id && "true" },
      icon(status),
      h("span.grow", id),
      diff ? diffSize(diff.added, diff.removed) : h("span.quiet.small", plural(attempts, "attempt")),
    );
  return (
    works.length > 0 && h("nav.stack.flush", { key: title, "aria-label": title }, h("h2.label", title), works.map(row))
  );
}

export const tasksTab = {
  label: "Tasks",
  offered: isBuild,
  async load({ run, item }) {
    const report = await reportOf(run);
    const all = [...report.tasks, ...report.jobs];
    const work = all.find(({ id }) => id === item) ?? all[0];
    const diff = work?.diff && (await call("run_blob", { runId: run.id, blob: work.diff.blob, length: 100_000 }));
    return { report, work, diff };
  },
  view({ report, work, diff }, { run, item, links }) {
    if (!work) return empty("No work has begun yet.");
    const goal = run.tasks.find(({ id }) => id === work.id)?.goal;
    return split({
      kind: "aside",
      list: h(
        "div.stack.loose",
        workList("Tasks", report.tasks, links, work),
        workList("Other work", report.jobs, links, work),
      ),
      detail: [
        workView(work, { goal, diff: diff?.text, links, heading: { "data-arrive": Boolean(item) } }),
        diff?.nextOffset && h("p.quiet", "The diff is cut short here. The task's commit holds all of it."),
      ],
      chosen: item,
      back: { href: links.page("tasks"), label: "All tasks" },
    });
  },
};

export const checksTab = {
  label: "Checks",
  offered: isBuild,
  load: ({ run }) => reportOf(run),
  view(report) {
    const cards = checkCards(report);
    return cards.length > 0
      ? h("div.masonry", cards)
      : empty("Probes, sabotage and the review run at the release stage.");
  },
};
