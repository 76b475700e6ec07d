import { call } from "../lib/api.js";
import { number, plural } from "../lib/format.js";
import { button, field } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { sheet } from "../views/lists.js";
import { card, empty } from "../views/parts.js";

function store(chosen, { search = "" }) {
  const { name, found, page, pages } = chosen;
  const place = (changes) => href(["data"], { store: name, search, ...changes });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = place({ search: event.target.elements.search.value });
  }
  return card(
    name,
    h("form.search", { onsubmit }, field("Search the rows", { name: "search", value: search }), button("Search")),
    found > 0 ? sheet(chosen) : empty(search ? "No row has that." : "Nothing is stored here yet."),
    h(
      "nav.row",
      { "aria-label": "Pages" },
      found > 0 && h("span.quiet.small", plural(found, "row"), pages > 1 && `, page ${page} of ${pages}`),
      page > 1 && h("a.button", { href: place({ page: page - 1 }) }, "Previous"),
      page < pages && h("a.button", { href: place({ page: page + 1 }) }, "Next"),
    ),
  );
}

export const dataTab = {
  label: () => "Data",
  load: (query) => call("data", query),
  view(_state, { stores, chosen }, query) {
    if (!chosen) return h("div.card", empty("This app stores nothing."));
    const choice = ({ name, count }) =>
      h(
        "a.button",
        { key: name, href: href(["data"], { store: name }), "aria-current": name === chosen.name && "page" },
        `${name} `,
        h("span.quiet", number(count)),
      );
    return [h("nav.row.stores", { "aria-label": "Tables and stores" }, stores.map(choice)), store(chosen, query)];
  },
};
