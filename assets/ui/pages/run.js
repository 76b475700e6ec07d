import { call } from "../lib/api.js";
import { fetched } from "../lib/fetched.js";
import { h } from "../lib/h.js";
import { href, runLinks } from "../lib/route.js";
import { appKey } from "../lib/setup.js";
import { tabBar } from "../views/lists.js";
import { labelOf } from "../views/parts.js";
import { runHeading, stateOf } from "../views/summary.js";
import { approvalTab } from "./approval.js";
import { cancelForm } from "./cancel.js";
import { logTab } from "./log.js";
import { overviewTab } from "./overview.js";
import { checksTab, tasksTab, visionTab } from "./proof.js";

// A tab is `{ label, offered(run), load(place), view(data, place) }`, where `place` is `{ run, item, query, links }`.
const TABS = new Map([
  ["", overviewTab],
  ["approval", approvalTab],
  ["vision", visionTab],
  ["tasks", tasksTab],
  ["checks", checksTab],
  ["log", logTab],
]);

const tabOf = ({ path }) => TABS.get(path[2]) ?? overviewTab;
const placeOf = (run, { path, query }) => ({ run, item: path[3], query, links: runLinks(run.id) });

function actions(run) {
  if (run.status === "running") return cancelForm(run);
  if (run.kind === "eval") return undefined;
  const toApp = (selector, label, tab) => h(selector, { href: href(["apps", appKey(run), tab]) }, label);
  if (run.status !== "ready") return toApp("a.button", `Go to ${run.app}`);
  return h("div.row", toApp("a.button.primary", "Preview the app"), toApp("a.button", "Deploy", "live"));
}

const outdated = ({ id, status, kind }) =>
  kind === "build" &&
  status === "ready" &&
  fetched("run_is_outdated", { runId: id }).value?.isOutdated &&
  h("p.callout.info", "The app has changed since this run. Preview and Deploy take its newest version, not this one.");

export const runPage = {
  everyMs: 700,
  async load(route, earlier) {
    const run = await call("run_status", { runId: route.path[1] });
    const unchanged = earlier?.run.lastSeq === run.lastSeq && stateOf(earlier.run) === stateOf(run);
    return { run, content: unchanged ? earlier.content : await tabOf(route).load(placeOf(run, route)) };
  },
  title: ({ run }) => `${run.app}: ${labelOf(stateOf(run)).toLowerCase()}`,
  view({ run, content }, route) {
    const place = placeOf(run, route);
    const current = tabOf(route);
    const tabs = [...TABS]
      .filter(([, tab]) => tab === current || tab.offered(run))
      .map(([name, tab]) => [place.links.page(name), tab.label, tab === current]);
    return h(
      "div.stack.loose",
      { key: run.id },
      h("div.run-head", runHeading(run), actions(run)),
      outdated(run),
      tabBar("This run", tabs),
      h("div.stack.loose", { key: current.label }, current.view(content, place)),
    );
  },
};
