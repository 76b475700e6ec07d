import { call } from "../../lib/api.js";
import { plural } from "../../lib/format.js";
import { button, form } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { aside, entries, entry } from "../../views/lists.js";
import { badge, card, fault, outsideLink } from "../../views/parts.js";
import { changeCards, loadWork } from "./change.js";
import { frame, madeUpSecrets } from "./frame.js";

/** The apps whose previews were started from this page. One that was then stopped stays so. */
const begun = new Set();

const STALE = "The latest edit does not run, so the last code that worked is still served.";

function idle({ standing, error }, { app }) {
  if (standing === "starting") return h("div.card.stage.waiting", badge("running", "Starting the preview"));
  const start = async () => void (await call("preview_start", { app }));
  return h(
    "div.card.stage.waiting",
    error ? fault(error) : h("p.quiet", "The preview is not running. Its data is kept."),
    form("preview-start", start, h("div", button(error ? "Try again" : "Start the preview"))),
  );
}

const routeList = ({ routes }, preview) =>
  card(
    "It has no pages",
    h("p.quiet", "Programs call it at these addresses."),
    madeUpSecrets(preview),
    entries(routes.map(({ method, path, does }) => entry([h("code", `${method} ${path}`), aside(does)]))),
  );

function about(preview, { app }) {
  const stop = async () => void (await call("preview_stop", { app }));
  return card(
    "This preview",
    aside(
      `It runs the newest version, as the app's folder holds it, at ${preview.url}. Nothing leaves this machine. ` +
        "The console has all that the app sent, its data, its clock and its log.",
    ),
    preview.errors > 0 &&
      h("p.callout.bad", outsideLink("a", `${preview.console}log`, `Its log has ${plural(preview.errors, "error")}`)),
    form(
      "preview-stop",
      stop,
      h("div.row", outsideLink("a.button", preview.console, "Open the console"), button("Stop the preview")),
    ),
  );
}

export const previewTab = {
  label: "Preview",
  load: loadWork,
  poll({ app, about }) {
    const isFirst = about && !begun.has(app);
    if (isFirst) begun.add(app);
    return call(isFirst ? "preview_start" : "preview_state", { app });
  },
  view(work, place, preview) {
    const isRunning = preview.standing === "running";
    const hasPages = !place.about || preview.pages?.length > 0;
    return h(
      "div.split.workbench.previewing",
      h(
        "div.stack",
        preview.staleBecause &&
          h("div.callout.bad", { role: "alert" }, fault({ message: STALE, hint: preview.staleBecause })),
        isRunning ? (hasPages ? frame(preview) : routeList(place.about, preview)) : idle(preview, place),
      ),
      h("div.stack.loose.side", changeCards(work, place)),
      isRunning && about(preview, place),
    );
  },
};
