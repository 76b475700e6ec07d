import { call, redraw } from "../lib/api.js";
import { fetched, whenFetched } from "../lib/fetched.js";
import { clock, plural } from "../lib/format.js";
import { button, field } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { badge, disclosure, empty, findingList, scrolling } from "../views/parts.js";

const PAGE_SIZE = 50;
const SUGGESTED_TYPES = "action.refused attempt check command deploy file gate judge release run stage task tool turn";

/** The texts whose sections have been opened. The others are not fetched. */
const opened = new Set();

/** The last check of each run's chain. It reads the whole log, so no page waits for it. */
const chains = new Map();

async function checkChain(runId) {
  chains.set(runId, { checking: true });
  redraw();
  chains.set(runId, await call("log_verify", { runId }).catch((error) => ({ problems: [error] })));
  redraw();
}

function chainState(run) {
  const { checking, ok, events, blobs, problems = [] } = chains.get(run.id);
  const verdict = ok
    ? [
        badge("passed", "The hash chain is whole"),
        h("span.quiet.small", `${plural(events, "event")}, ${plural(blobs, "blob")}`),
      ]
    : badge("failed", "The log is damaged");
  return [
    h(
      "div.row",
      h("span.row", { role: "status" }, checking ? badge("running", "Checking the hash chain") : verdict),
      h("button.plain.small", { type: "button", onclick: () => checking || checkChain(run.id) }, "Check again"),
    ),
    problems.length > 0 && h("div.callout.bad", findingList(problems)),
  ];
}

function filters({ run, query, links }) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = links.page("log", Object.fromEntries(new FormData(event.target)));
  };
  const suggest = (id, values) =>
    h(
      "datalist",
      { id },
      values.map((value) => h("option", { value })),
    );
  return h(
    "form.filters",
    { role: "search", onsubmit },
    field("Search", {
      name: "search",
      type: "search",
      value: query.search,
      placeholder: "Any text in an event, a prompt or an answer",
    }),
    field("Type", { name: "type", list: "types", value: query.type, placeholder: "All" }),
    field("Task", { name: "task", list: "tasks", value: query.task, placeholder: "All" }),
    button("Filter"),
    suggest("types", SUGGESTED_TYPES.split(" ")),
    suggest(
      "tasks",
      [...run.tasks, ...run.jobs].map(({ id }) => id),
    ),
  );
}

const isTrouble = (event) =>
  event.type === "action.refused" ||
  event.type === "task.parked" ||
  event.findings?.length > 0 ||
  event.state === "failed";

const passage = ({ title, text }) => h("div.stack.flush", title && h("p.label", title), scrolling(text));

function textView(runId, { name, blob }) {
  function ontoggle() {
    opened.add(blob);
    redraw();
  }
  const content = opened.has(blob) && fetched("event_text", { runId, name, blob });
  const shown = content && whenFetched(content, ({ passages }) => passages.map(passage));
  return disclosure(`Its ${name}`, { key: blob, class: "small", ontoggle }, shown);
}

const hitView = ({ name, before, words, after }) =>
  h("span.hit.quiet.small", `In its ${name}: …${before}`, h("mark", words), `${after}…`);

function eventRow({ event, summary, texts, hit }, runId, chosen) {
  const open = String(event.seq) === chosen;
  return h(
    "details.event",
    { key: event.seq, open, class: isTrouble(event) && "trouble" },
    h(
      "summary",
      { "data-arrive": open },
      h("span.id.seq", event.seq),
      h("time.id", { datetime: event.at }, clock(event.at)),
      h("code.type", event.type),
      h("span.clip", summary),
      hit && hitView(hit),
    ),
    h(
      "div.stack.tight",
      scrolling(JSON.stringify(event, null, 2)),
      texts.map((text) => textView(runId, text)),
    ),
  );
}

export const logTab = {
  label: "Log",
  offered: () => true,
  async load({ run, query: { type, task, search, event, before, after } }) {
    if (!chains.has(run.id)) chains.set(run.id, { checking: true, due: true });
    const cursor = after ?? (event ? String(Number(event) + 1) : before);
    const order = after ? "oldest" : "newest";
    const { items, nextCursor } = await call("run_events", {
      runId: run.id,
      type,
      task,
      search,
      order,
      cursor,
      limit: PAGE_SIZE,
    });
    if (chains.get(run.id).due) checkChain(run.id);
    if (after) return { items: items.toReversed(), hasNewer: nextCursor !== null, hasOlder: after !== "0" };
    return { items, hasNewer: cursor !== undefined && Number(cursor) <= run.lastSeq, hasOlder: nextCursor !== null };
  },
  view({ items, hasNewer, hasOlder }, place) {
    const { type, task, search, event } = place.query;
    const turn = (label, position) =>
      h("a.button", { key: label, href: place.links.page("log", { type, task, search, ...position }) }, label);
    const rows = items.map((item) => eventRow(item, place.run.id, event));
    return [
      filters(place),
      h("div.stack", { key: "chain" }, chainState(place.run)),
      h("div.card.rows", { key: "events" }, rows.length > 0 ? rows : empty("No event matches.")),
      (hasNewer || hasOlder) &&
        h(
          "nav.row",
          { key: JSON.stringify(place.query), "aria-label": "Pages" },
          hasNewer && [turn("Newest", {}), turn("Newer", { after: items[0]?.event.seq })],
          hasOlder && [turn("Older", { before: items.at(-1)?.event.seq }), turn("Oldest", { after: "0" })],
        ),
    ];
  },
};
