import { call } from "../lib/api.js";
import { button, field, form, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { differences, visionEdit } from "../views/changes.js";
import { disclosure, fault } from "../views/parts.js";
import { stateOf } from "../views/summary.js";
import { costField, noBrowserTick, runOptions, tokenField } from "./fields.js";

/** Twice a cap that was set very low would still stop the next turn, so the forecast counts too. */
function higherCaps({ caps, estimate }) {
  const { costUsd = 0, inputTokens = 0, outputTokens = 0 } = estimate ?? {};
  return {
    maxCostUsd: Math.max(2 * caps.maxCostUsd, Math.ceil(costUsd)),
    maxTokens: Math.max(2 * caps.maxTokens, Math.ceil(inputTokens + outputTokens)),
  };
}

const wantsModel = ({ cause }) =>
  cause?.code === "replay_diverged" ||
  cause?.code === "provider_unknown" ||
  cause?.code === "model_key_missing" ||
  cause?.code === "model_not_found" ||
  cause?.code === "model_context_exceeded" ||
  cause?.code === "model_request_refused" ||
  cause?.code === "judge_uncalibrated";

/** The fields that mend this cause are in plain view, and the others are a click away. */
function resumeFields(run) {
  const { cause, caps, status, stage } = run;
  const lacksBrowser = cause?.code === "browser_unavailable";
  if (stage === "deploy" || status === "ready") return lacksBrowser && noBrowserTick();
  const capReached = cause?.code === "cap_reached";
  const raised = (cap) => (capReached ? { value: higherCaps(run)[cap], required: true } : { placeholder: caps[cap] });
  const model = field("Model", { name: "model", help: "Leave it empty to keep the run's models." });
  const fields = [
    { mends: capReached, node: costField(raised("maxCostUsd")) },
    { mends: capReached, node: tokenField(raised("maxTokens")) },
    { mends: wantsModel(run), node: model },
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

const asksAgain = (run) => stateOf(run) === "expired" || run.cause?.code === "approval_void";

export function resumeForm(run, label = asksAgain(run) ? "Ask again" : "Resume") {
  async function send({ discard, hint = "", ...values }) {
    if (discard) await call("run_cancel", { runId: run.id });
    else await call("run_resume", { runId: run.id, hint: hint.trim() || undefined, ...runOptions(values) });
  }
  const mayDiscard = run.kind === "build" && ["planned", "stuck", "unavailable", "interrupted"].includes(run.status);
  return form(
    `resume-${run.id}-${run.lastSeq}`,
    send,
    resumeFields(run),
    h(
      "div.row",
      primary(label),
      mayDiscard && button("Set it aside", { name: "discard", value: "yes", formnovalidate: true }),
    ),
  );
}

/** The heading and the content for a run that has stopped at its plan. */
export function plannedView(run, links, { plan, change }) {
  const isChange = Boolean(plan?.change || change);
  return [
    isChange ? "This change is ready to build" : "The plan is ready, and nothing is built yet",
    change?.request && h("blockquote.prose.request", change.request),
    run.cause && h("div.callout.warn", fault(run.cause)),
    change?.summary !== change?.request && change.summary && h("p.prose", change.summary),
    isChange && differences(plan ?? {}, change?.renames),
    change?.visionDiff &&
      disclosure("In the vision", { class: "small", open: !run.cause }, visionEdit(change.visionDiff)),
    h("p", h("a", { href: links.page("vision") }, "Read how your vision was understood")),
    resumeForm(run, "Build it"),
  ];
}
