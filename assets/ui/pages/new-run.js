import { call } from "../lib/api.js";
import { field, form, primary, tick } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { disclosure } from "../views/parts.js";
import { costField, modelField, noBrowserTick, runOptions, tokenField } from "./fields.js";

const EXAMPLE = `A booking sheet for our meeting room.
Anyone can see today's bookings.
A booking has a name, a start and an end.
Two bookings never overlap.`;

async function start({ text, name, planOnly, ...values }) {
  const run = await call("run_start_pasted", { text, name, planOnly: Boolean(planOnly), ...runOptions(values) });
  location.hash = href(["runs", run.id]);
}

const nameField = () =>
  field("App name", {
    name: "name",
    required: true,
    maxlength: 40,
    pattern: "[a-z]([a-z0-9\\-]*[a-z0-9])?",
    autocapitalize: "none",
    help: "Lower-case letters, digits and dashes.",
  });

export const newRunPage = {
  load: () => ({}),
  title: () => "New app",
  view: () =>
    h(
      "div.narrow.stack.loose",
      { key: "new" },
      h(
        "div.stack.tight",
        h("h1", "New app"),
        h("p.quiet", "Say what the app should do. Each sentence is traced to its proof."),
      ),
      h(
        "div.card",
        form(
          "start",
          start,
          field("Vision", { name: "text", rows: 11, required: true, class: "writing", placeholder: EXAMPLE }),
          h("div.pair", nameField(), modelField()),
          tick("Stop at the plan, so that I can read it first", { name: "planOnly" }),
          disclosure("More options", {}, h("div.pair", costField(), tokenField()), noBrowserTick()),
          h("div", primary("Start the build")),
        ),
      ),
    ),
};
