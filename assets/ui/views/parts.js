import { number, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";

const STATES_BY_TONE = {
  good: ["ready", "deployed", "done", "proven", "passed", "holds", "accepted", "mended"],
  bad: ["damaged", "stuck", "rejected", "failed", "fails"],
  warn: [
    "needs_answer",
    "needs_approval",
    "unavailable",
    "interrupted",
    "blocked",
    "unproven",
    "skipped",
    "missing",
    "known",
    "expired",
    "edited",
  ],
  busy: ["running"],
  info: ["reviewed", "manual", "planned", "blocker", "assumed", "added", "changed"],
};

export const toneOf = (state) =>
  Object.keys(STATES_BY_TONE).find((tone) => STATES_BY_TONE[tone].includes(state)) ?? "idle";

const LABELS = new Map([
  ["needs_answer", "Needs your answer"],
  ["needs_approval", "Needs your approval"],
  ["manual", "Check by hand"],
  ["edited", "Edited by hand"],
  ["awaited", "Not proven yet"],
]);

export const labelOf = (state) => LABELS.get(state) ?? words(state);

/** Each tone has a shape of its own, so that colour is never the only sign. */
const GLYPHS = {
  good: "M5 8.3l2.1 2.1L11 6",
  bad: "M5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4",
  warn: "M8 4.8v3.7M8 11.1v.1",
  info: "M8 7.6v3.6M8 4.9V5",
  busy: "M8 1.5A6.5 6.5 0 0 1 14.5 8",
  idle: "",
};

export function icon(state, attributes = {}) {
  const tone = toneOf(state);
  return h(
    "svg.icon",
    {
      class: tone,
      viewBox: "0 0 16 16",
      width: 16,
      height: 16,
      role: "img",
      "aria-label": labelOf(state),
      ...attributes,
    },
    h("circle", { cx: 8, cy: 8, r: 6.5 }),
    h("path", { d: GLYPHS[tone] }),
  );
}

export const DECORATIVE = { role: null, "aria-label": null, "aria-hidden": "true" };

export const badge = (state, label = labelOf(state)) =>
  h("span.badge", { class: toneOf(state) }, icon(state, DECORATIVE), label);

export const tag = (text) => h("span.tag", text);

/** Opens another origin in a new tab, which learns nothing of this page or its token. */
export const outsideLink = (selector, url, text) =>
  h(selector, { href: url, target: "_blank", rel: "noopener noreferrer" }, text);

export const fault = ({ message, hint }) => h("div.fault", h("p.prose", message), hint && h("p.prose.quiet", hint));

export const card = (title, ...children) => h("section.card.stack", { key: title }, h("h2", title), children);

export const empty = (text) => h("p.empty", text);

export const scrolling = (text) => h("pre.scrolling", { tabindex: 0 }, text);

export const disclosure = (summary, attributes, ...children) =>
  h("details", attributes, h("summary", summary), h("div.stack", children));

/** The way to a list's first page and to its next. */
export const pager = (path, cursor, nextCursor, [first, next]) =>
  (cursor || nextCursor) &&
  h(
    "nav.row",
    { "aria-label": "Pages" },
    cursor && h("a.button", { href: href(path) }, first),
    nextCursor && h("a.button", { href: href(path, { cursor: nextCursor }) }, next),
  );

const MOST_ROWS = 200;

/** Rows with a state. `describe` gives `[state, title, detail]` for an item. */
export function checklist(items, describe) {
  const rows = items.slice(0, MOST_ROWS).map((item) => {
    const [state, title, detail] = describe(item);
    return h("li", icon(state), h("div", h("div.prose", title), detail && h("div.prose.quiet.small", detail)));
  });
  const more = items.length - MOST_ROWS;
  return h("ul.checklist", rows, more > 0 && h("li.quiet", `and ${number(more)} more`));
}

export const findingList = (findings) => checklist(findings, ({ message, hint }) => ["failed", message, hint]);

export const bullets = (texts) =>
  h(
    "ul.bullets",
    texts.map((text) => h("li.prose", text)),
  );

/** Pairs of a name and its value. A pair without a value is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd.prose", value)]),
  );

/** Shares of a whole, as `[tone, amount]`. The numbers are always written beside it. */
export function bar(total, shares) {
  let used = 0;
  const parts = shares.map(([tone, amount]) => {
    const width = total > 0 ? Math.min(100, (100 * amount) / total) : 0;
    used += width;
    return h("rect", { class: tone, x: `${used - width}%`, width: `${width}%`, height: "100%" });
  });
  return h("svg.bar", { "aria-hidden": "true" }, parts);
}
