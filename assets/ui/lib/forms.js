import { fault } from "../views/parts.js";
import { redraw, reload } from "./api.js";
import { dropDraft, keepDraft, restoreDraft } from "./drafts.js";
import { h } from "./h.js";

/** What each form is doing, by its name. */
const states = new Map();

export const forgetForms = () => states.clear();

/** On a phone, what comes of a form may well be out of sight. */
const bringIntoView = (element) => queueMicrotask(() => element.scrollIntoView({ block: "nearest" }));

/** `send` gets the form's values, with those of the button that was pressed. What it returns is shown beneath. */
export function form(name, send, ...children) {
  const { busy, error, result } = states.get(name) ?? {};
  async function onsubmit(event) {
    event.preventDefault();
    if (states.get(name)?.busy) return;
    const element = event.target;
    const values = Object.fromEntries(new FormData(element, event.submitter));
    states.set(name, { busy: true });
    redraw();
    try {
      states.set(name, { result: await send(values, element) });
      dropDraft(name);
    } catch (error) {
      states.set(name, { error });
    }
    redraw();
    reload();
  }
  return h(
    "form.stack",
    {
      key: name,
      onsubmit,
      oninput: ({ currentTarget }) => keepDraft(name, currentTarget),
      oncreate: (element) => restoreDraft(name, element),
      "aria-busy": busy && "true",
    },
    children,
    error && h("div.callout.bad", { key: "error", role: "alert", oncreate: bringIntoView }, fault(error)),
    result && h("div", { key: "result", role: "status", oncreate: bringIntoView }, result),
  );
}

/** A labelled input, or a textarea when it has `rows`, or a select when it has `options`. A textarea starts with `text`. */
export function field(label, { help, options, text, ...attributes }) {
  const id = `field-${attributes.name}`;
  const shared = { id, autocomplete: "off", "aria-describedby": help && `${id}-help`, ...attributes };
  const choices = options?.map((option) => h("option", { value: option }, option));
  const tag = attributes.rows ? "textarea" : "input";
  return h(
    "div.field",
    { key: id },
    h("label", { for: id }, label),
    choices ? h("select", shared, h("option", { value: "" }, "Choose…"), choices) : h(tag, shared, text),
    help && h("p.quiet.small", { id: `${id}-help` }, help),
  );
}

export const tick = (label, attributes) => h("label.tick", h("input", { type: "checkbox", ...attributes }), label);

export const button = (label, attributes = {}) => h("button.button", attributes, label);

export const primary = (label, attributes = {}) => h("button.button.primary", attributes, label);

export const danger = (label, attributes = {}) => h("button.button.danger", attributes, label);

/** Radio buttons named `choice`, whose values count from 1, and, with `allowOther`, a box named `other`. */
export function choices(legend, options, allowOther) {
  const pick = (event) => {
    event.target.form.elements.other?.toggleAttribute("required", event.target.value === "other");
  };
  const radio = (value, label) =>
    h("label.choice", h("input", { type: "radio", name: "choice", value, required: true, onchange: pick }), label);
  const typing = (event) => event.target.form.querySelector("[value=other]").click();
  return h(
    "fieldset.stack.tight",
    h("legend", legend),
    options.map((option, index) => radio(index + 1, option)),
    allowOther && radio("other", "Something else"),
    allowOther && h("textarea.other", { name: "other", rows: 2, "aria-label": "Your own answer", oninput: typing }),
  );
}
