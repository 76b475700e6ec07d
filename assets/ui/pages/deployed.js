import { call } from "../lib/api.js";
import { fetched, whenFetched } from "../lib/fetched.js";
import { words } from "../lib/format.js";
import { form, primary } from "../lib/forms.js";
import { h } from "../lib/h.js";
import { checklist, disclosure, outsideLink } from "../views/parts.js";
import { secretField } from "./fields.js";

function secretForm(place, { name, purpose, optional, isSet }) {
  async function send(values, element) {
    await call("secret_set", { ...place, name, value: values[name].trim() });
    element.reset();
    return isSet && `${name} has its new value.`;
  }
  const help = `${purpose} Its value goes to Cloudflare, and into no log.`;
  const fields = form(
    `secret-${place.app}-${place.env}-${name}`,
    send,
    secretField(name, { purpose: help }),
    h("div", primary(`Set ${name}`)),
  );
  if (isSet)
    return ["passed", [h("p", `${name} is set.`), disclosure("Give it a new value", { class: "small" }, fields)]];
  if (optional)
    return ["pending", [h("p", `${name} is optional, and not set.`), disclosure("Set it", { class: "small" }, fields)]];
  return ["missing", fields];
}

/** Each secret of a live app as Cloudflare has it now, with a way to set it. `place` is `{ app, env }`. */
export const liveSecrets = (place) =>
  whenFetched(fetched("secret_list", place), ({ secrets }) =>
    secrets.length > 0
      ? checklist(secrets, (secret) => secretForm(place, secret))
      : h("p.quiet", "It needs no secret."),
  );

/** A live app's address, and its pages by name: the bare address may well answer nothing. */
export function liveLinks(app, url) {
  if (!/^https?:\/\//.test(url)) return undefined;
  const { pages = [] } = fetched("app_read", { app }).value ?? {};
  const named = pages.map(({ id, path }) => outsideLink("a.button", url.replace(/\/$/, "") + path, words(id)));
  return h(
    "div.stack.tight",
    h("p", outsideLink("a", url, url)),
    pages.some(({ path }) => path !== "/") && h("div.row", h("span.quiet.small", "Its pages"), named),
  );
}
