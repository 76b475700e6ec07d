import { call, redraw } from "../../lib/api.js";
import { fetched, whenFetched } from "../../lib/fetched.js";
import { moment } from "../../lib/format.js";
import { button, form } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { runLinks } from "../../lib/route.js";
import { changeResult, pictureRows } from "../../views/changes.js";
import { bullets, disclosure, empty, pager, tag } from "../../views/parts.js";

/** The form stays once the change is undone, so that what the undo left behind can be read. */
export function undoForm({ runId, summary, undoable }, { app }, beside) {
  async function undo() {
    const { undone } = await call("app_undo", { app, dryRun: true });
    if (undone.runId !== runId) throw new Error("The app has changed since this page was drawn. Look again.");
    if (!confirm(`Take this change back?\n\n${summary}`)) return undefined;
    const { notes } = await call("app_undo", { app });
    return h("div.stack.tight", h("p", "It is taken back. What is live stays until you deploy."), bullets(notes));
  }
  return form(`undo-${runId}`, undo, h("div.row", undoable && button("Undo"), beside));
}

/** The changes whose pictures were asked for. They are large, so only the newest comes by itself. */
const opened = new Set();

function pictures({ runId, details }, isNewest) {
  if (!details?.pictures.length) return undefined;
  const ontoggle = () => {
    opened.add(runId);
    redraw();
  };
  const content = (isNewest || opened.has(runId)) && fetched("change_pictures", { runId });
  const shown = content && whenFetched(content, (found) => pictureRows(found.pictures, runId));
  return disclosure("Before and after", { open: isNewest, ontoggle }, shown);
}

function changeCard(change, index, place) {
  const { runId, commit, at, summary, undone, details } = change;
  return h(
    "li.card.stack",
    { key: commit },
    h(
      "div.stack.tight",
      h("div.row", h("h2.prose", summary), undone && tag("Undone")),
      h("p.row.quiet.small", h("time", { datetime: at }, moment(at)), h("code", commit.slice(0, 7))),
    ),
    details?.request && h("blockquote.prose.request", details.request),
    pictures(change, index === 0),
    details && changeResult(details),
    undoForm(change, place, details && h("a.small", { href: runLinks(runId).page("") }, "Its run")),
  );
}

export const historyTab = {
  label: "History",
  load: ({ app, query }) => call("app_history", { app, cursor: query.cursor }),
  view: ({ items: changes, nextCursor }, place) => [
    changes.length > 0
      ? h(
          "ol.stack.loose",
          changes.map((change, index) => changeCard(change, index, place)),
        )
      : h(
          "div.card",
          empty("The app is as it was first built. Each change will be here, with pictures before and after."),
        ),
    pager(["apps", place.app, "history"], place.query.cursor, nextCursor, ["Newest", "Older"]),
  ],
};
