// The previewed app in a frame, at the width of a phone or a laptop.
import { redraw } from "../../lib/api.js";
import { clock, words } from "../../lib/format.js";
import { h } from "../../lib/h.js";
import { aside, linked } from "../../views/lists.js";
import { disclosure, facts, outsideLink } from "../../views/parts.js";

const WIDTHS = { Phone: 390, Laptop: 1280 };

/** The app may do what it would in a tab, except take this page somewhere else. */
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";

const NEW_MAIL_MS = 60_000;

let device = innerWidth < WIDTHS.Laptop / 2 ? "Phone" : "Laptop";

/** By preview: the page that was last chosen, and an address to open once, such as a link from a mail. */
const places = new Map();

// A link that works once must not be opened again on coming back to the page.
addEventListener("hashchange", () => places.clear());

function placeOf({ url, homeUrl, starts }) {
  const place = places.get(url) ?? { page: homeUrl, turn: 0, starts };
  places.set(url, place);
  if (place.starts !== starts) Object.assign(place, { starts, once: undefined, turn: place.turn + 1 });
  return place;
}

/** A browser keeps cookies from a frame only if that is on the page's own host, be it a name or a number. */
const onThisHost = (address) => Object.assign(new URL(address), { hostname: location.hostname }).href;

function showInFrame(preview, changes) {
  const place = placeOf(preview);
  Object.assign(place, { once: undefined, ...changes, turn: place.turn + 1 });
  redraw();
}

/** The frame has the device's real width, so that the app's own media queries apply, and is scaled down to fit. */
function fit(screen) {
  new ResizeObserver(([{ contentRect }]) => {
    screen.style.setProperty("--scale", contentRect.width / WIDTHS[device]);
  }).observe(screen);
}

const tool = (label, onclick, attributes) => h("button.tool", { type: "button", onclick, ...attributes }, label);

function toolbar(preview, place) {
  const choose = (name) => () => {
    device = name;
    redraw();
  };
  const pages = preview.pages.filter(({ url }) => url);
  return h(
    "div.toolbar",
    h(
      "div.row.grow",
      { role: "group", "aria-label": "Its pages" },
      pages.map(({ id, url }) => tool(words(id), () => showInFrame(preview, { page: url }))),
    ),
    h(
      "div.switch",
      { role: "group", "aria-label": "Width" },
      Object.keys(WIDTHS).map((name) => tool(name, choose(name), { "aria-pressed": String(name === device) })),
    ),
    outsideLink("a.tool", onThisHost(place.page), "Open in a tab"),
  );
}

/** The newest mail that the app has sent. A link that leads back to the app opens in the frame. */
function outbox(preview) {
  if (!preview.mail) return undefined;
  const { seq, at, mail, links } = preview.mail;
  const link = (url) => {
    const { hostname, port } = new URL(url);
    const isOwn = port === new URL(preview.url).port && ["127.0.0.1", "localhost"].includes(hostname);
    const onclick = (event) => {
      event.preventDefault();
      const letter = event.target.closest("details");
      letter.open = false;
      letter.querySelector("summary").focus();
      showInFrame(preview, { once: url });
    };
    return isOwn ? h("a", { href: url, rel: "noreferrer", onclick }, url) : outsideLink("a", url, url);
  };
  const isNew = Date.now() - Date.parse(at) < NEW_MAIL_MS;
  return h(
    "details.outbox.busy",
    { key: seq, oncreate: (element) => element.toggleAttribute("open", isNew) },
    h("summary", h("b", "Outbox"), h("span.grow.clip", mail.subject || "No subject"), h("time.id", clock(at))),
    h("div.stack.tight", aside(`To ${mail.to.join(", ")}`), h("p.prose", linked(mail.text, links, link))),
  );
}

/** They are in plain view unless somebody of the seed is signed in, since a page then has to be given one. */
export function madeUpSecrets({ secrets, people }) {
  const madeUp = secrets.filter((secret) => secret.madeUp).map(({ name, madeUp: value }) => [name, h("code", value)]);
  const open = people.every(({ headers }) => headers.length > 0);
  return madeUp.length > 0 && disclosure("Made-up secrets", { class: "secrets", open }, facts(madeUp));
}

function people(preview) {
  const become = (label, once) => tool(label, () => showInFrame(preview, { once }));
  // A guard that lets everybody through tells nobody apart.
  const isShared = (scheme) =>
    preview.people.length > 1 && preview.people.every(({ schemes }) => schemes.includes(scheme));
  const labelOf = ({ name, schemes }) => {
    const own = schemes.filter((scheme) => !isShared(scheme));
    return [name, own.length > 0 && h("span.quiet", ` (${own.join(", ")})`)];
  };
  return (
    preview.people.length > 0 &&
    h(
      "div.toolbar.people",
      { role: "group", "aria-label": "Open as" },
      h("span.label", "Open as"),
      preview.people.map((person) => become(labelOf(person), person.url)),
      become("a stranger", preview.strangerUrl),
    )
  );
}

export function frame(preview) {
  const place = placeOf(preview);
  const { once, page, turn } = place;
  // A new element for each visit, so that the frame adds nothing to this tab's history.
  const app = h("iframe", {
    key: turn,
    title: `Preview of ${preview.app}`,
    name: "preview",
    src: onThisHost(once ?? page),
    sandbox: SANDBOX,
    referrerpolicy: "no-referrer",
  });
  return h(
    "section.card.stage",
    { "aria-label": "Preview" },
    toolbar(preview, place),
    madeUpSecrets(preview),
    h("div", { "aria-live": "polite" }, outbox(preview)),
    h("div.desk", h("div.screen", { "data-device": device, oncreate: fit }, app)),
    people(preview),
  );
}
