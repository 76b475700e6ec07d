import { call } from "../lib/api.js";
import { clock } from "../lib/format.js";
import { h } from "../lib/h.js";
import { taskGraph } from "../views/graph.js";
import { card, empty } from "../views/parts.js";
import { stages, tiles } from "../views/summary.js";
import { attention, loadPlanned } from "./attention.js";

/** The log has these too. Here they would crowd out the news. */
const ROUTINE = new Set(["command.ran", "turn.asked", "turn.answered", "tool.called", "folder.read", "app.publishing"]);

function activity(events, links) {
  const news = events.filter(({ event }) => !ROUTINE.has(event.type)).slice(0, 7);
  const rows = news.map(({ event, summary }) =>
    h(
      "li",
      { key: event.seq },
      h(
        "a",
        { href: links.event(event.seq) },
        h("time.id", clock(event.at)),

        h("code.type", event.type),
        h("span.clip", summary),
      ),
    ),
  );
  return h("ol.activity", rows);
}

export const overviewTab = {
  label: "Overview",
  offered: () => true,
  load: async ({ run }) => ({
    ...(await call("run_events", { runId: run.id, order: "newest", limit: 100 })),
    planned: await loadPlanned(run),
  }),
  view: ({ items, planned }, { run, links }) => [
    attention(run, links, planned),
    run.kind === "build" && [h("div.card", { key: "stages" }, stages(run)), tiles(run)],
    h(
      "div.abreast",
      { key: "work" },
      run.kind === "build" &&
        card(
          "Tasks",
          run.tasks.length > 0 ? taskGraph(run.tasks, links) : empty("Tasks appear here once there is a plan."),
        ),
      card("Latest events", activity(items, links)),
    ),
  ],
};
