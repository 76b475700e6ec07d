// Looking after an app that is live in one environment.
import { call } from "../../lib/api.js";
import { fetched, whenFetched } from "../../lib/fetched.js";
import { moment, number, plural, words } from "../../lib/format.js";
import { button, danger, field, form } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { aside, entries, entry, sheet } from "../../views/lists.js";
import { card, empty, fault } from "../../views/parts.js";
import { liveLinks, liveSecrets } from "../deployed.js";
import { request } from "./request.js";
import { tailCard } from "./tail.js";

export const pollCare = ({ app, item: env }) => call("tail_state", { app, env });

function queryCard(target, { tables }) {
  async function send({ sql }) {
    const { columns, rows, nextCursor } = await call("app_query", { ...target, sql });
    const count = nextCursor ? `The first ${plural(rows.length, "row")}. There are more.` : plural(rows.length, "row");
    return h("div.stack.tight", rows.length > 0 && sheet({ name: "the answer", columns, rows }), aside(count));
  }
  const help = `It can only read. The tables are ${tables.join(", ")}.`;
  const text = `SELECT * FROM ${tables[0]} LIMIT 20`;
  return card(
    "Data",
    form(
      `query-${target.app}-${target.env}`,
      send,
      field("SQL", { name: "sql", rows: 2, required: true, class: "code", spellcheck: "false", text, help }),
      h("div", button("Run the query")),
    ),
  );
}

function backupEntry(target, { name, env, takenAt, stores, notHeld }) {
  const held = stores.map(
    ({ binding, kind, count }) => `${binding}: ${number(count)} ${kind === "d1" ? "rows" : "entries"}`,
  );
  const restore = () => request("restore_request", { ...target, backup: name });
  return entry(
    [
      h("b", `${words(env)}, ${moment(takenAt)}`),
      aside(held.join(" · ")),
      [...stores.flatMap(({ notes }) => notes), ...notHeld].map(aside),
    ],
    form(`restore-${name}`, restore, button("Restore…", { "aria-label": `Restore ${name}` })),
  );
}

function backupsCard(target, isLive) {
  const take = async () => `It is saved in ${(await call("app_backup", target)).dir}.`;
  const list = ({ items, unreadable }) => [
    unreadable.map(({ error }) => h("div.callout.bad", fault(error))),
    items.length > 0 ? entries(items.map((each) => backupEntry(target, each))) : h("p.quiet", "There is none yet."),
  ];
  return card(
    "Backups",
    whenFetched(fetched("backup_list", { app: target.app }), list),
    isLive && form(`backup-${target.env}`, take, h("div", button("Back it up now"))),
  );
}

function takeBackCard(target) {
  const rollBack = async () => {
    // Staging asks for no approval.
    if (target.env === "production" || confirm("Roll staging back?")) await request("rollback_request", target);
  };
  const row = (title, text, control) => entry([h("b", title), aside(text)], control);
  return card(
    "Take it back",
    form(
      "rollback",
      rollBack,
      entries(row("Roll back", "The release before this one serves again. Data stays as it is.", button("Roll back…"))),
    ),
    form(
      "destroy",
      () => request("destroy_request", target),
      entries(
        row(
          "Destroy",
          "Deletes the Worker and its data, after a backup. You first see what is lost.",
          danger("Destroy…"),
        ),
      ),
    ),
  );
}

export function careView(place, tail) {
  const { app, item: env, about, status, link } = place;
  const target = { app, env };
  const live = status.live.find((each) => each.env === env);
  const heading = h(
    "div.stack.tight",
    h("p.small", h("a", { href: link("live") }, "← Both environments")),
    h("h2.lead", { "data-arrive": true }, words(env)),
    live && liveLinks(app, live.url),
  );
  if (!live) return [heading, h("div.card", empty("Nothing is live here.")), backupsCard(target, false)];
  return [
    heading,
    h(
      "div.split.workbench",
      h(
        "div.stack.loose",
        tailCard(target, tail, place),
        about.tables.length > 0 && queryCard(target, about),
        backupsCard(target, true),
      ),
      h("div.stack.loose", card("Secrets", liveSecrets(target)), takeBackCard(target)),
    ),
  ];
}
