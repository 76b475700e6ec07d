import { call } from "../lib/api.js";
import { fetched } from "../lib/fetched.js";
import { plural, words } from "../lib/format.js";
import { button, form } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { href } from "../lib/route.js";
import { appKey } from "../lib/setup.js";
import { badge, icon, pager } from "../views/parts.js";
import { hasModel } from "./fields.js";

const AT_REST = ["ready", "deployed", "done", "rejected", "cancelled"];

/** What is going on matters more than what was proven. */
export const appBadge = ({ state, latestRun }) =>
  badge(latestRun && !AT_REST.includes(latestRun.status) ? latestRun.status : state);

export function freshness({ behind, checked }) {
  if (!checked) return ["failed", "did not pass its live check"];
  if (behind === null) return ["manual", "is not in this history"];
  return behind > 0 ? ["changed", `is ${plural(behind, "commit")} behind`] : ["passed", "is up to date"];
}

function liveLine(live) {
  const [state, text] = freshness(live);
  return h("span.live-line", icon(state), `${words(live.env)} ${text}`);
}

function appCard(view) {
  const version = JSON.stringify(view.latestRun);
  const { image } = fetched("app_cover", { appName: view.app }, version).value ?? {};
  const { summary } = fetched("app_read", { app: appKey(view) }, version).value ?? {};
  return h(
    "li",
    { key: view.appDir },
    h(
      "a.card.app-card",
      { href: href(["apps", appKey(view)]) },
      h("div.cover", { "aria-hidden": "true" }, image ? h("img", { src: image, alt: "" }) : view.app[0]),
      h(
        "div.stack.tight",
        h("div.row.spread", h("h2", view.app), appBadge(view)),
        h("p.quiet.small.summary", view.problem?.message ?? summary),
        h("p.row.small.quiet", view.live.length > 0 ? view.live.map(liveLine) : "Not deployed yet"),
      ),
    ),
  );
}

const SETTINGS = "WORKERWRIGHT_MODEL=anthropic/claude-sonnet-5-5\nANTHROPIC_API_KEY=your-key";

const modelCard = () =>
  h(
    "section.card.stack",
    h("h2", "No model is set yet"),
    h(
      "p.quiet",
      "Put two lines like these in a file named ",
      h("code", ".env"),
      ", in the folder where you started the dashboard. Then start it again.",
    ),
    h("pre", SETTINGS),
    h(
      "p.quiet.small",
      "OpenAI, Google and servers of your own work too. With ",
      h("code", "relay"),
      " as the model, your own agent answers, and no key is needed.",
    ),
  );

async function startDemo() {
  location.hash = href(["runs", (await call("demo_start")).id]);
}

const demoCard = () =>
  h(
    "section.card.stack",
    h("h2", "See it work first"),
    h(
      "p.quiet",
      "The demo builds a link shortener from recorded answers, through the real checks. It needs no model and no key, and it leaves an app for you to try.",
    ),
    form("demo", startDemo, h("div", button("Watch the demo"))),
  );

const welcome = () =>
  h(
    "div.card.welcome.stack",
    h("h2", "Nothing has been built yet"),
    h(
      "p.quiet",
      "Describe an app in plain English. Workerwright plans it, builds it and proves it, sentence by sentence.",
    ),
    h("p", h("a.button.primary", { href: "#/new" }, "Start a build")),
  );

export const appsPage = {
  everyMs: 3000,
  load: ({ query }) => call("app_list", { cursor: query.cursor }),
  title: () => "Apps",
  view: ({ items, nextCursor }, { query }) =>
    h(
      "div.stack.loose",
      { key: "apps" },
      h("h1", "Apps"),
      items.length > 0 ? h("ul.app-cards", items.map(appCard)) : welcome(),
      h("div.halves", !hasModel && modelCard(), items.length === 0 && demoCard()),
      pager([], query.cursor, nextCursor, ["First", "More"]),
    ),
};
