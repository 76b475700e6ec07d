import { ago, words } from "../../lib/format.js";
import { button, field, form, primary } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { runLinks } from "../../lib/route.js";
import { aside } from "../../views/lists.js";
import { badge, disclosure, facts } from "../../views/parts.js";
import { errandOf, stateOf } from "../../views/summary.js";
import { freshness } from "../apps.js";
import { liveLinks } from "../deployed.js";
import { noBrowserTick } from "../fields.js";
import { careView, pollCare } from "./care.js";
import { request } from "./request.js";

const ABOUT = {
  staging: "A copy with data of its own, to try things on. It deploys at once.",
  production: "What your users see. The app is proven again, and then you are asked to approve.",
};

function deployForm({ app, link }, env, live) {
  const send = ({ domain, noBrowser }) =>
    request("deploy_request", { app, env, domain: domain?.trim() || undefined, browser: !noBrowser });
  const domain = field("A domain of your own", {
    name: "domain",
    placeholder: "app.example.com",
    autocapitalize: "none",
    help: "Its zone must be on your Cloudflare account.",
  });
  return form(
    `deploy-${app}-${env}`,
    send,
    disclosure("More options", { class: "small" }, env === "production" && domain, noBrowserTick()),
    h(
      "div.row",
      (live?.behind === 0 ? button : primary)(`Deploy to ${env}`),
      live && h("a.button", { href: link("live", env) }, `Look after ${env}`),
    ),
  );
}

const SETTLED = ["deployed", "done", "rejected", "cancelled"];

function unsettled({ runs }, env) {
  const run = runs.find(({ deploy }) => deploy?.env === env);
  if (!run || SETTLED.includes(run.status)) return undefined;
  return h("p.row", badge(stateOf(run)), h("a", { href: runLinks(run.id).page("approval") }, errandOf(run)));
}

function environment(place, env) {
  const live = place.status.live.find((each) => each.env === env);
  const [state, text] = live ? freshness(live) : ["pending", "not deployed"];
  return h(
    "section.card.stack.environment",
    { key: env, "aria-label": words(env) },
    h("div.row.spread", h("h2", words(env)), badge(state, words(text.replace(/^is /, "")))),
    aside(ABOUT[env]),
    live && [
      liveLinks(place.app, live.url),
      facts([
        ["Deployed", ago(live.deployedAt)],
        ["Commit", h("code", live.commit.slice(0, 7))],
        ["Worker", live.worker],
      ]),
    ],
    unsettled(place, env),
    deployForm(place, env, live),
  );
}

const isEnvironment = (item) => Object.hasOwn(ABOUT, item ?? "");

export const liveTab = {
  label: "Live",
  poll: (place) => isEnvironment(place.item) && pollCare(place),
  view: (_content, place, polled) =>
    isEnvironment(place.item)
      ? careView(place, polled)
      : h(
          "div.halves",
          Object.keys(ABOUT).map((env) => environment(place, env)),
        ),
};
