import type { Code } from "../../domain/codes/code.ts";

const GIVE_A_HINT = "Read the findings, then resume with a hint that says what to try, or with another model.";
const SETTLE_IT = "Resume with a hint that settles the matter, or edit the vision.";
const NAME_A_MODEL = "Name one in the Model field, as PROVIDER/MODEL, or set WORKERWRIGHT_MODEL in .env.";
const ANOTHER_MODEL = "Check the model's name, and that it supports tool calls. Or resume with another.";
const ASK_AGAIN = "Nothing is lost. Ask again, and you are shown the deploy as it stands then.";

/** Hints are written for the command line. These say the same with what a page has. */
const HINTS: Partial<Record<Code, string>> = {
  app_busy: "Wait for that run, or cancel it on its page.",
  app_exists: "Choose another name. To change that app, open it in the list of apps.",
  app_fails: "Resume to have a builder repair it.",
  app_moved_on: "This run cannot go on. Ask for the change again on the app's page.",
  app_not_found: "The list of apps has those that are built.",
  approval_expired: ASK_AGAIN,
  approval_void: ASK_AGAIN,
  attempts_spent: GIVE_A_HINT,
  blueprint_untestable: SETTLE_IT,
  bounces_spent: SETTLE_IT,
  browser_unavailable: "Install Chrome, Edge or Chromium. Or waive those checks, which leaves the pages unproven.",
  cancel_pending: "It stops as soon as it can, and this page then shows that.",
  cap_reached: "Nothing is lost. Raise the cap to go on.",
  deploy_step_failed: "Mend what it reports, then resume. What is done is not done again.",
  disputes_spent: GIVE_A_HINT,
  driver_failed: "Try again.",
  drops_most:
    "A vision describes the whole app. To add to it, set this aside and ask for a change. If you mean it, build it.",
  folder_taken: "Move that folder, or choose another name.",
  internal_error: "This is a fault in Workerwright. Please report it, with this message.",
  model_failed: "Wait a while, then resume, with another model if it lasts.",
  model_invalid: NAME_A_MODEL,
  model_key_missing: "Put the provider's key in .env, start the dashboard again, and resume. Or use another model.",
  model_not_found: ANOTHER_MODEL,
  model_not_set: NAME_A_MODEL,
  no_progress: GIVE_A_HINT,
  no_runs: "Start one with New app.",
  not_approved: ASK_AGAIN,
  not_awaiting_approval: "To ask for a deploy, choose Deploy on the app's page.",
  not_reproduced: "Say exactly what you did and what you saw, in a new change or in a hint.",
  proof_failed: "Ask for a change that mends it, then deploy again.",
  provider_unknown:
    "Resume with a model such as openai/…, anthropic/… or google/…. A server of your own needs WORKERWRIGHT_BASE_URL in .env.",
  recording_mismatch: "A replay only repeats the build that it recorded. Name a provider's model.",
  repairs_spent: GIVE_A_HINT,
  replay_diverged: "Name a model to answer the rest.",
  request_declined: "Ask again in other words, or resume with a hint that says more.",
  run_busy: "Wait for it to stop, or cancel it.",
  run_not_found: "The list of runs has them all.",
  trajectory_failed: "Build the app again, and report this: the hooks should have stopped it.",
  undoes_change: "If you mean that, build it.",
  time_spent: "Resume the run to give it that long again, perhaps with a faster model.",
};

const isHinted = (value: object): value is { code: Code; hint: string } =>
  "code" in value && "hint" in value && typeof value.hint === "string";

/** A copy of an answer in which each fault, at any depth, has advice that fits a page. */
export function forPage(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(forPage);
  if (isHinted(value)) return { ...value, hint: HINTS[value.code] ?? value.hint };
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, forPage(inner)]));
}
