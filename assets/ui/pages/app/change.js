// The box that asks for a change, and the change that is under way.
import { call } from "../../lib/api.js";
import { field, form, primary } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { runLinks } from "../../lib/route.js";
import { card, disclosure } from "../../views/parts.js";
import { stages } from "../../views/summary.js";
import { attention, loadPlanned } from "../attention.js";
import { cancelForm } from "../cancel.js";
import { costField, hasModel, modelField, noBrowserTick, runOptions, tokenField } from "../fields.js";
import { undoForm } from "./history.js";

const OPEN = ["running", "planned", "needs_answer", "stuck", "unavailable", "interrupted"];

export const openBuild = ({ runs }) => {
  const run = runs.find(({ kind }) => kind === "build");
  return run && run.stage !== "deploy" && OPEN.includes(run.status) ? run : undefined;
};

export async function loadWork(place) {
  const run = openBuild(place);
  const history = place.about && (await call("app_history", { app: place.app, limit: 1 }));
  const change = run && (await call("run_change", { runId: run.id })).change;
  return { run, change, planned: run && (await loadPlanned(run)), last: history?.items[0] };
}

/** The server takes a request of 2 MB, and base64 adds a third. */
const LARGEST_FILE = 1_500_000;

async function keep(file) {
  if (file.size > LARGEST_FILE)
    throw new Error(`${file.name} is over 1.5 MB. Make it smaller, or use the command line.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return (await call("file_keep", { name: file.name, base64 })).path;
}

/** A model is in plain view only when none is set. */
export const modelOptions = (...more) => [
  !hasModel && modelField(),
  disclosure(
    "More options",
    { class: "small" },
    more,
    hasModel && modelField(),
    costField(),
    tokenField(),
    noBrowserTick(),
  ),
];

function requestBox({ app }) {
  async function send({ text, ...values }, element) {
    const files = await Promise.all([...element.elements.files.files].map(keep));
    await call("app_change", { app, text, files, planOnly: true, ...runOptions(values) });
    element.reset();
  }
  const help = "A new look, a fault to mend or something to add. You see the plan before anything is built.";
  return card(
    "Change it",
    form(
      `change-${app}`,
      send,
      field("What should be different?", { name: "text", rows: 3, required: true, class: "writing", help }),
      modelOptions(field("A screenshot, a logo or a font", { name: "files", type: "file", multiple: true })),
      h("div", primary("Plan the change")),
    ),
  );
}

function underWay({ run, change, planned }) {
  const links = runLinks(run.id);
  const details = h("p.small", h("a", { href: links.page("") }, "See the whole run"));
  if (run.status !== "running")
    return h("div.stack.tight", { key: "stopped" }, attention(run, links, planned), details);
  return [
    card(
      "Working on it",
      change?.request && h("blockquote.prose.request", change.request),
      h("div.compact", stages(run)),
      h("div.row.spread", details, cancelForm(run)),
    ),
    attention(run, links),
  ];
}

const lastChange = (last, place) =>
  card(
    last.undone ? "The last change is undone" : "The last change",
    h("p.prose", last.summary),
    undoForm(last, place, h("a.small", { href: place.link("history") }, "Before and after")),
  );

export function changeCards(work, place) {
  // A request that led nowhere should not keep the next from being made.
  const isBusy = ["running", "planned", "needs_answer"].includes(work.run?.status);
  return [
    work.run && underWay(work),
    !isBusy && work.last && lastChange(work.last, place),
    !isBusy && place.about && requestBox(place),
  ];
}
