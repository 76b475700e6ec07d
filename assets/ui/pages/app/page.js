import { call } from "../../lib/api.js";
import { h } from "../../lib/h.js";
import { href } from "../../lib/route.js";
import { tabBar } from "../../views/lists.js";
import { empty, fault } from "../../views/parts.js";
import { stateOf } from "../../views/summary.js";
import { appBadge } from "../apps.js";
import { runList } from "../runs.js";
import { historyTab } from "./history.js";
import { liveTab } from "./live.js";
import { previewTab } from "./preview.js";
import { visionTab } from "./vision.js";

/** A hand edit shows in no log, so everything is read again this often. */
const FRESH_MS = 10_000;

const runsTab = {
  label: "Runs",
  view: (_content, { runs }) =>
    runs.length > 0 ? runList(runs) : empty("No run of this app is kept on this machine."),
};

// A tab is `{ label, load(place), poll(place), view(content, place, polled) }`. `load` is called when something
// has happened to the app, and `poll` every second. `place` is `{ app, status, about, runs, item, query, link }`.
const TABS = new Map([
  ["", previewTab],
  ["vision", visionTab],
  ["history", historyTab],
  ["live", liveTab],
  ["runs", runsTab],
]);

/** An app whose first build is not over has only its runs, and perhaps something to look at. */
const tabsOf = ({ about }) => [...TABS].filter(([, tab]) => about || tab === previewTab || tab === runsTab);
const tabOf = (place, { path }) => new Map(tabsOf(place)).get(path[2]) ?? previewTab;

async function loadPlace({ path: [, app, , item], query }) {
  const status = await call("app_status", { app });
  const isBuilt = status.state === "proven" || status.state === "edited";
  const [about, { items }] = await Promise.all([
    isBuilt ? call("app_read", { app }) : undefined,
    call("run_list", { appName: status.app }),
  ]);
  const runs = items.filter(({ appDir }) => appDir === status.appDir);
  return { app, status, about, runs, item, query, link: (...path) => href(["apps", app, ...path]) };
}

const pulseOf = (run) => run && `${run.id} ${stateOf(run)} ${run.stage}`;

async function isCurrent(earlier) {
  if (!earlier || Date.now() - earlier.at > FRESH_MS) return false;
  const { items } = await call("run_list", { appName: earlier.place.status.app, limit: 1 });
  return pulseOf(items[0]) === pulseOf(earlier.place.runs[0]);
}

export const appPage = {
  everyMs: 1000,
  async load(route, earlier) {
    let loaded = earlier;
    if (!(await isCurrent(earlier))) {
      const place = await loadPlace(route);
      loaded = { at: Date.now(), place, content: await tabOf(place, route).load?.(place) };
    }
    return { ...loaded, polled: await tabOf(loaded.place, route).poll?.(loaded.place) };
  },
  title: ({ place }) => place.status.app,
  view({ place, content, polled }, route) {
    const { status, about, link } = place;
    const current = tabOf(place, route);
    const tabs = tabsOf(place).map(([name, tab]) => [link(name), tab.label, tab === current]);
    return h(
      "div.stack.loose",
      { key: place.app },
      h(
        "div.app-head",
        h("div.row", h("h1", status.app), h("span", { role: "status" }, appBadge(status))),
        about && current !== liveTab && h("a.button.primary", { href: link("live") }, "Deploy"),
        about && h("p.quiet.summary", about.summary),
      ),
      status.problem && h("div.callout.bad", fault(status.problem)),
      tabBar("This app", tabs),
      h("div.stack.loose", { key: current.label }, current.view(content, place, polled)),
    );
  },
};
