import { call } from "../lib/api.js";
import { ago, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { badge, bar, empty, fault, pager, tag } from "../views/parts.js";
import { errandOf, stateOf } from "../views/summary.js";

function proof({ requirements: { total, proven, reviewed, manual, failed }, status, stage }) {
  if (status === "running") return h("span.quiet.small", `${words(stage)} stage`);
  const shares = [
    ["good", proven],
    ["info", reviewed + manual],
    ["bad", failed],
  ];
  return total > 0 && [h("span.quiet.small", `${proven} of ${total} proven`), bar(total, shares)];
}

const runRow = (run) =>
  h(
    "li",
    { key: run.id },
    h(
      "a.run-row",
      { href: href(["runs", run.id, run.status === "needs_approval" && "approval"]) },
      h(
        "span.stack.flush",
        h("span.row", h("b", run.app), errandOf(run) && tag(errandOf(run)), run.replay && tag("Replay")),
        h("code.quiet", run.id),
      ),
      h("span", badge(stateOf(run))),
      h("span.stack.flush", proof(run)),
      h("time.quiet.small", { datetime: run.updatedAt }, ago(run.updatedAt)),
    ),
  );

export const runList = (runs) => h("ul.card.rows", runs.map(runRow));

export const runsPage = {
  load: ({ query }) => call("run_list", { cursor: query.cursor }),
  title: () => "Runs",
  view: ({ items, unreadable, nextCursor }, { query }) =>
    h(
      "div.stack.loose",
      { key: "runs" },
      h("h1", "Runs"),
      items.length > 0 && runList(items),
      items.length + unreadable.length === 0 && h("div.card", empty("Each build, change and deploy will be here.")),
      unreadable.map(({ error }) => h("div.callout.bad", fault(error))),
      pager(["runs"], query.cursor, nextCursor, ["Newest", "Older"]),
    ),
};
