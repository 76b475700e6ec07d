// What a run needs from the person, or what came of it.
import { call } from "../lib/api.js";
import { choices, form, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { appKey } from "../lib/setup.js";
import { fault, findingList, toneOf } from "../views/parts.js";
import { errandOf, stateOf } from "../views/summary.js";
import { liveLinks, liveSecrets } from "./deployed.js";
import { plannedView, resumeForm } from "./resume.js";

const HEADINGS = {
  stuck: "The run is stuck",
  unavailable: "Something that the run needs is unavailable",
  interrupted: "The run was interrupted; its work so far is kept",
  cancelled: "The run was cancelled; its work so far is kept",
  needs_answer: "Every question has its answer",
  expired: "The request for approval has expired",
};

const panel = (run, title, ...children) =>
  h("section.card.attention.stack", { key: title, class: toneOf(stateOf(run)) }, h("h2", title), children);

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

/** To resume after one of these would only meet it again. */
const isDeadEnd = ({ cause }) =>
  cause?.code === "app_moved_on" ||
  cause?.code === "scaffold_failed" ||
  cause?.code === "trajectory_failed" ||
  cause?.code === "proof_failed";

function stopped(run) {
  const why = [run.cause && fault(run.cause), run.findings.length > 0 && findingList(run.findings)];
  if (isDeadEnd(run)) {
    const toApp = h("a.button.primary", { href: href(["apps", appKey(run)]) }, `Go to ${run.app}`);
    return panel(run, "This run cannot go on", why, h("p", toApp));
  }
  const hasFailed = run.deploy && ["stuck", "unavailable"].includes(stateOf(run));
  return panel(run, hasFailed ? `${errandOf(run)}: it has failed` : HEADINGS[stateOf(run)], why, resumeForm(run));
}

function live(run) {
  const { env, url, unsetSecrets } = run.deploy;
  const app = appKey(run);
  return panel(run, `Live in ${env}`, liveLinks(app, url), unsetSecrets.length > 0 && liveSecrets({ app, env }));
}

function lookedAfter(run) {
  const { env, outcome, backup } = run.deploy;
  const title = outcome === "destroyed" ? `It is gone from ${env}` : `The data in ${env} is restored`;
  return panel(run, title, backup && h("p", "What was there before is saved in ", h("code", backup), "."));
}

/** What `attention` needs beside the run. */
export async function loadPlanned({ id: runId, status }) {
  return status === "planned" && { ...(await call("run_plan", { runId })), ...(await call("run_change", { runId })) };
}

export function attention(run, links, planned) {
  const state = stateOf(run);
  if (state === "needs_answer" && run.questions.length > 0) {
    const forms = run.questions.map((each) => question(run, each, links));
    return panel(run, "The build needs your answer", h("div.stack.loose", forms));
  }
  if (state === "needs_approval") {
    const link = h("a.button.primary", { href: links.page("approval") }, "Review the request");
    return panel(run, "A request waits for your approval", h("p", link));
  }
  if (state === "planned") return panel(run, ...plannedView(run, links, planned));
  if (state === "deployed" && run.deploy && !run.cause) return live(run);
  if (state === "done") return lookedAfter(run);
  if (state in HEADINGS && run.kind !== "eval") return stopped(run);
  if (run.cause?.code === "folder_missing") {
    return panel(run, "The app's folder is gone", h("p.prose", run.cause.message), resumeForm(run, "Write it again"));
  }
  if (run.cause) return panel(run, "Why it stopped", fault(run.cause));
  if (Object.values(run.models).includes("relay") && state === "running") {
    return panel(run, "Your own agent answers this run's turns", h("p", "It starts with ", h("code", run.next)));
  }
  return undefined;
}
