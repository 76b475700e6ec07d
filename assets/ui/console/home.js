import { call } from "../lib/api.js";
import { moment, words } from "../lib/format.js";
import { button, form } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { aside, entries, entry } from "../views/lists.js";
import { card, outsideLink, scrolling, tag } from "../views/parts.js";

const MINUTE_MS = 60_000;
const JUMPS = [
  ["15 minutes", 15],
  ["1 hour", 60],
  ["1 day", 1440],
  ["1 week", 7 * 1440],
  ["30 days", 30 * 1440],
];

const person = ({ name, schemes, headers, expired, url }) =>
  entry(
    [
      h("span.row", h("b", name), schemes.map(tag)),
      headers.map((header) => h("code.quiet", header)),
      expired && aside("Their sign-in has run out on the app's clock."),
    ],
    outsideLink("a.button", url, `Open as ${name}`),
  );

const people = (state) =>
  state.people.length > 0 &&
  card(
    "People",
    entries([
      state.people.map(person),
      entry(
        [h("b", "A stranger"), aside("Not signed in")],
        outsideLink("a.button", state.strangerUrl, "Open as a stranger"),
      ),
    ]),
    aside("A browser is one person at a time. Signing out in the app ends that person's sign-in until you start over."),
  );

function pages({ pages: all, routes }) {
  const page = ({ id, path, url }) => entry(url ? outsideLink("a", url, words(id)) : words(id), h("code.quiet", path));
  const route = ({ method, path, scheme }) => entry(h("code", `${method} ${path}`), scheme && tag(scheme));
  if (all.length > 0) return card("Pages", entries(all.map(page)));
  return routes.length > 0 && card("Routes", entries(routes.map(route)));
}

const secret = ({ name, purpose, madeUp, isSet }) =>
  entry([
    h("span.row", h("b", name), tag(madeUp ? "Made up" : isSet ? "From .dev.vars" : "Not set")),
    madeUp && h("code.value", madeUp),
    aside(purpose),
  ]);

function clock(state) {
  const move = async ({ minutes }) => {
    await call("clock", { byMs: minutes ? minutes * MINUTE_MS : undefined });
  };
  const isReal = Math.abs(state.clockAheadMs) < MINUTE_MS;
  const jumps = JUMPS.map(([label, value]) => button(`+ ${label}`, { name: "minutes", value }));
  return card(
    "Clock",
    h("p.row", h("time.lead", { datetime: state.clock }, moment(state.clock)), tag(isReal ? "Real time" : "Moved")),
    form("clock", move, h("div.row", jumps, !isReal && button("Back to the real time"))),
    aside("Things expire, and retries and alarms run. A cron runs only by its button."),
  );
}

function cron({ id, schedule, does }) {
  async function run() {
    const { lines } = await call("cron", { id });
    const failed = lines.some(({ level }) => level !== "log");
    const log = lines.map(({ text }) => text).join("\n");
    return [h("p", failed ? "It ran, with errors." : "It ran."), log && scrolling(log)];
  }
  const about = [h("span.row", h("b", words(id)), h("code.quiet", schedule)), aside(does)];
  return form(`cron-${id}`, run, h("div.stack.flush", about), h("div", button(`Run ${id} now`)));
}

async function startOver({ empty }) {
  if (!confirm("Discard everything that this preview has stored?")) return undefined;
  const { data } = await call("reset", { empty: Boolean(empty) });
  if (data === "seeded") return "The sample data is back.";
  return empty ? "The app is empty." : "The app is empty: it has no sample data that runs. See the log.";
}

export const homeTab = {
  label: () => "Overview",
  view: (state) =>
    h(
      "div.masonry",
      people(state),
      pages(state),
      state.secrets.length > 0 && card("Secrets", entries(state.secrets.map(secret))),
      clock(state),
      state.crons.length > 0 && card("Scheduled jobs", state.crons.map(cron)),
      card(
        "Start over",
        form(
          "reset",
          startOver,
          h("div.row", button("With the sample data"), button("Empty", { name: "empty", value: "yes" })),
        ),
      ),
    ),
};
