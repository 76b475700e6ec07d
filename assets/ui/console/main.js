import { call } from "../lib/api.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { showPages } from "../lib/shell.js";
import { tabBar } from "../views/lists.js";
import { fault, outsideLink } from "../views/parts.js";
import { dataTab } from "./data.js";
import { homeTab } from "./home.js";
import { logTab, outboxTab } from "./traffic.js";

// A tab is `{ label(state), load(query), view(state, content, query) }`. Its own data is loaded when something happens.
const TABS = new Map([
  ["", homeTab],
  ["outbox", outboxTab],
  ["data", dataTab],
  ["log", logTab],
]);

const tabOf = ({ path }) => TABS.get(path[0]) ?? homeTab;

const STALE = "The latest edit does not run, so the last code that worked is still served.";

const consolePage = {
  everyMs: 1000,
  async load(route, earlier) {
    const state = await call("state");
    const unchanged = earlier && earlier.state.recent[0]?.seq === state.recent[0]?.seq;
    return { state, content: unchanged ? earlier.content : await tabOf(route).load?.(route.query) };
  },
  title: ({ state }) => `${state.app}: preview console`,
  view({ state, content }, route) {
    const current = tabOf(route);
    const tabs = [...TABS].map(([name, tab]) => [href([name]), tab.label(state), tab === current]);
    return h(
      "div.stack.loose",
      h(
        "div.run-head",
        h("div.stack.flush", h("h1", state.app), h("p.quiet", `Running on this machine at ${state.url}`)),
        outsideLink("a.button.primary", state.homeUrl, "Open the app"),
      ),
      state.staleBecause &&
        h("div.callout.bad", { role: "alert" }, fault({ message: STALE, hint: state.staleBecause })),
      tabBar("Console", tabs),
      h("div.stack.loose", { key: route.path[0] ?? "" }, current.view(state, content, route.query)),
    );
  },
};

showPages(() => consolePage);
