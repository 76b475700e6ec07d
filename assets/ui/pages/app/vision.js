import { call } from "../../lib/api.js";
import { field, form, primary } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { runLinks } from "../../lib/route.js";
import { aside } from "../../views/lists.js";
import { card } from "../../views/parts.js";
import { runOptions } from "../fields.js";
import { modelOptions } from "./change.js";

/** By app, the vision that its editor was opened on. A newer one must not replace what is being typed. */
const editing = new Map();

function editor({ app, about, link }) {
  const vision = editing.get(app) ?? about.vision;
  const isOutdated = vision.digest !== about.vision.digest;
  async function send({ text, ...values }) {
    if (text.replaceAll("\r\n", "\n").trim() === vision.text.trim()) throw new Error("Nothing is edited yet.");
    await call("app_revise", { app, text, digest: vision.digest, planOnly: true, ...runOptions(values) });
    editing.delete(app);
    location.hash = link();
  }
  const typing = () => editing.set(app, vision);
  const startOver = () => void editing.delete(app);
  return [
    isOutdated &&
      h(
        "div.callout.warn",
        form(
          "vision-anew",
          startOver,
          "The app's vision has changed since you began. Copy what you need of your edit.",
          h("div", primary("Open the newest vision")),
        ),
      ),
    form(
      `vision-${app}-${vision.digest}`,
      send,
      field("The vision", {
        name: "text",
        rows: 22,
        required: true,
        class: "writing",
        text: vision.text,
        oninput: typing,
      }),
      modelOptions(),
      h("div", primary("Plan the change")),
    ),
  ];
}

export const visionTab = {
  label: "Vision",
  view(_content, place) {
    const { specs } = place.about.vision;
    const proven = place.runs.find(({ kind, status }) => kind === "build" && ["ready", "deployed"].includes(status));
    return h(
      "div.split.workbench",
      h("div.card.stack", editor(place)),
      card(
        "The app is what this says",
        h(
          "p.quiet",
          "Add a sentence, change one or take one out. You see what that adds and removes before anything is built.",
        ),
        specs.length > 0 && aside(`It also follows ${specs.join(", ")}, and goes on doing so.`),
        proven && h("p", h("a", { href: runLinks(proven.id).page("vision") }, "See what proves each sentence")),
      ),
    );
  },
};
