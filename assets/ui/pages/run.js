import { call } from "../lib/api.js";
import { button, form } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { runLinks } from "../lib/route.js";
import { facts, labelOf, outsideLink } from "../views/parts.js";
import { runHeading } from "../views/summary.js";
import { approvalTab } from "./approval.js";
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
  async function preview() {
    const shown = await call("app_preview", { runId: run.id });
    const home = shown.pages.find((page) => page.url)?.url ?? shown.url;
    const secrets = Object.entries(shown.secrets).map(([name, value]) => [name, h("code", value)]);
    return h(
      "div.stack.tight",
      h(
        "div.row",
        outsideLink("a.button.primary", home, `Open ${new URL(home).host}`),
        outsideLink("a.button", shown.console, "Its console: mail, people and data"),
      ),
      secrets.length > 0 && [h("p.label", "Made-up secrets"), facts(secrets)],
    );
  }
  async function cancel() {
    if (confirm(`Stop building ${run.app}? You can resume it later.`)) await call("run_cancel", { runId: run.id });
  }
  if (run.status === "running") return form(`cancel-${run.id}`, cancel, button("Cancel the run"));
  const built = ["ready", "deployed", "needs_approval"].includes(run.status) && run.kind !== "eval";
  return built && form(`preview-${run.id}`, preview, button("Preview the app"));
}

export const runPage = {
  everyMs: 700,
  async load(route, earlier) {
    const run = await call("run_status", { runId: route.path[1] });
    const unchanged = earlier?.run.lastSeq === run.lastSeq && earlier.run.status === run.status;
    return { run, content: unchanged ? earlier.content : await tabOf(route).load(placeOf(run, route)) };
  },
  title: ({ run }) => `${run.app}: ${labelOf(run.status).toLowerCase()}`,
  view({ run, content }, route) {
    const place = placeOf(run, route);
    const current = tabOf(route);
    const tabs = [...TABS]
      .filter(([, tab]) => tab === current || tab.offered(run))
      .map(([name, tab]) =>
        h("a", { key: name, href: place.links.page(name), "aria-current": tab === current && "page" }, tab.label),
      );
    return h(
      "div.stack.loose",
      { key: run.id },
      h("div.run-head", runHeading(run), actions(run)),
      h("nav.tabs", { "aria-label": "This run" }, tabs),
      h("div.stack.loose", { key: current.label }, current.view(content, place)),
    );
  },
};
