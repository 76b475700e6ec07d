// Fields that several forms share.
import { field, tick } from "../lib/forms.js";
import { setup } from "../lib/setup.js";

export const costField = (attributes) =>
  field("Cost cap in dollars", { name: "maxCostUsd", type: "number", min: 0.01, step: "any", ...attributes });

export const tokenField = (attributes) =>
  field("Token cap", { name: "maxTokens", type: "number", min: 1, ...attributes });

export const noBrowserTick = () => tick("Waive the checks that need a browser", { name: "noBrowser" });

export const hasModel = setup.models.length > 0;

export const modelField = () =>
  field("Model", {
    name: "model",
    required: !hasModel,
    autocapitalize: "none",
    placeholder: setup.models.join(", ") || "provider/model",
    help: hasModel
      ? "Leave it empty for your usual model."
      : "None is set. Name one whose key is in .env, or type relay to have your own agent answer.",
  });

const numberOrNothing = (text) => (text ? Number(text) : undefined);

/** The values of the fields above, as the operations take them. */
export const runOptions = ({ model = "", maxCostUsd, maxTokens, noBrowser }) => ({
  model: model.trim() || undefined,
  maxCostUsd: numberOrNothing(maxCostUsd),
  maxTokens: numberOrNothing(maxTokens),
  browser: noBrowser ? false : undefined,
});

export const secretField = (name, { purpose, optional }) =>
  field(optional ? `${name} (optional)` : name, {
    name,
    type: "password",
    // Browsers ignore "off" on a password field, and would offer a saved login.
    autocomplete: "new-password",
    required: !optional,
    help: purpose,
  });
