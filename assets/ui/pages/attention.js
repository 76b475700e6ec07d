// What a run needs from the person, at the top of its overview.
import { call } from "../lib/api.js";
import { choices, field, form, numberOrNothing, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { disclosure, fault, findingList, toneOf } from "../views/parts.js";
import { liveApp } from "./deployed.js";
import { costField, noBrowserTick, tokenField } from "./new-run.js";

const HEADINGS = {
  planned: "The plan is ready, and nothing is built yet",
  stuck: "The run is stuck",
  unavailable: "Something that the run needs is unavailable",
  interrupted: "The run was interrupted; its work so far is kept",
  cancelled: "The run was cancelled; its work so far is kept",
  needs_answer: "Every question has its answer",
};

const panel = (run, title, ...children) =>
  h("section.card.attention.stack", { key: title, class: toneOf(run.status) }, h("h2", title), children);

function question(run, { id, text, options, sentences, whyNoDefault }, links) {
  // The factory reads a bare number as an option's, so an answer of one's own gets a full stop.
  const send = async ({ choice, other }) => {
    const answer = choice === "other" ? other.trim().replace(/^\d+$/, "$&.") : choice;
    await call("run_answer", { runId: run.id, question: id, text: answer });
  };
  const sources = sentences.map((sentence) => [" ", h("a", { href: links.sentence({ id: sentence }) }, sentence)]);
  return form(
    `${run.id}-${id}-${text}`,
    send,
    choices(
      [h("span.prose", text), h("span.why.prose", whyNoDefault, sources.length > 0 && " See", sources)],
      options,
      true,
    ),
    h("div", primary("Send the answer")),
  );
}

/** The fields that mend this cause are in plain view, and the others are a click away. */
function resumeFields({ cause, caps, status, stage }) {
  const lacksBrowser = cause?.code === "browser_unavailable";
  if (stage === "deploy") return lacksBrowser && noBrowserTick();
  const capReached = cause?.code === "cap_reached";
  const raised = (cap) => (capReached ? { value: cap * 2, required: true } : { placeholder: cap });
  const model = field("Model", { name: "model", help: "Leave it empty to keep the run's models." });
  const fields = [
    { mends: capReached, node: costField(raised(caps.maxCostUsd)) },
    { mends: capReached, node: tokenField(raised(caps.maxTokens)) },
    { mends: cause?.code === "replay_diverged", node: model },
    { mends: lacksBrowser, node: noBrowserTick() },
  ];
  const remedies = fields.filter(({ mends }) => mends).map(({ node }) => node);
  const others = fields.filter(({ mends }) => !mends).map(({ node }) => node);
  const hint = field("Hint", {
    name: "hint",
    rows: 3,
    help: "What to try instead. The stuck work gets it, with a fresh budget.",
  });
  return [remedies.length > 0 ? remedies : status === "stuck" && hint, disclosure("More options", {}, others)];
}

function resume(run, links) {
  async function send({ hint = "", model = "", maxCostUsd, maxTokens, noBrowser }) {
    await call("run_resume", {
      runId: run.id,
      hint: hint.trim() || undefined,
      model: model.trim() || undefined,
      maxCostUsd: numberOrNothing(maxCostUsd),
      maxTokens: numberOrNothing(maxTokens),
      browser: noBrowser ? false : undefined,
    });
  }
  const planned = run.status === "planned";
  return panel(
    run,
    HEADINGS[run.status],
    run.cause && fault(run.cause),
    run.findings.length > 0 && findingList(run.findings),
    planned && h("p", h("a", { href: links.page("vision") }, "Read how your vision was understood")),
    form(
      `resume-${run.id}-${run.lastSeq}`,
      send,
      resumeFields(run),
      h("div", primary(planned ? "Build it" : "Resume")),
    ),
  );
}

export function attention(run, links) {
  if (run.status === "needs_answer" && run.questions.length > 0) {
    const forms = run.questions.map((each) => question(run, each, links));
    return panel(run, "The build needs your answer", h("div.stack.loose", forms));
  }
  if (run.status === "needs_approval") {
    const link = h("a.button.primary", { href: links.page("approval") }, "Review the deploy");
    return panel(run, "A deploy waits for your approval", h("p", link));
  }
  if (run.status === "deployed" && run.deploy) return panel(run, `Live in ${run.deploy.env}`, liveApp(run));
  if (run.status in HEADINGS && run.kind !== "eval") return resume(run, links);
  if (run.cause) return panel(run, "Why it stopped", fault(run.cause));
  if (Object.values(run.models).includes("relay") && run.status === "running") {
    return panel(run, "Your own agent answers this run's turns", h("p", "It starts with ", h("code", run.next)));
  }
  return undefined;
}
