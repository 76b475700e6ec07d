import { h } from "../lib/h.js";

export const entries = (items) => h("ul.entries", items);

export const entry = (about, control) => h("li", h("div.stack.flush.grow", about), control);

export const aside = (text) => text && h("p.quiet.small.prose", text);

const cell = (text) => h("td", text === null ? h("i.quiet", "null") : h("div.prose", text));

export function sheet({ name, columns, rows }) {
  const heads = columns.map((column) => h("th", { scope: "col" }, column));
  const lines = rows.map((row) => h("tr", row.map(cell)));
  return h(
    "div.sheet",
    { tabindex: 0, role: "group", "aria-label": `Rows of ${name}` },
    h("table", h("thead", h("tr", heads)), h("tbody", lines)),
  );
}

/** Only the addresses that the server found become links, and those are all http or https. */
export function linked(text, links, link) {
  if (links.length === 0) return text;
  const longestFirst = links.toSorted((a, b) => b.length - a.length);
  const pattern = longestFirst.map((url) => url.replace(/[^\w]/g, (sign) => (sign > "~" ? sign : `\\${sign}`)));
  return text.split(new RegExp(`(${pattern.join("|")})`)).map((part, index) => (index % 2 ? link(part) : part));
}

/** `tabs` holds `[address, label, is it the current one]`. */
export const tabBar = (name, tabs) =>
  h(
    "nav.tabs",
    { "aria-label": name },
    tabs.map(([href, label, isCurrent]) => h("a", { key: href, href, "aria-current": isCurrent && "page" }, label)),
  );
