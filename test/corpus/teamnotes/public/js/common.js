// API calls, login redirect, header, team switcher and messages.
export const byId = (id) => document.getElementById(id);

const SETTLE_MS = 500;

// So that a double click writes once, presses count only while the page is "ready": not while it is "writing",
// nor "settling" just after the answer, nor "leaving".
let phase = "ready";
let settleTimer = 0;

function enterPhase(next) {
  if (phase === "leaving") return;
  phase = next;
  clearTimeout(settleTimer);
  if (next === "settling") settleTimer = setTimeout(() => enterPhase("ready"), SETTLE_MS);
  for (const button of document.querySelectorAll("button")) button.ariaDisabled = next === "ready" ? null : "true";
}

/** Someone who types or moves on with Tab is not in the middle of a double click. */
function stopSettling() {
  if (phase === "settling") enterPhase("ready");
}

document.addEventListener("input", stopSettling);
document.addEventListener("keydown", ({ key }) => {
  if (key === "Tab") stopSettling();
});

// "Back" may restore a page from before a logout, so it is emptied and loaded afresh.
window.addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.body.replaceChildren();
  location.reload();
});

/** Goes to another page, and ignores presses until it has come. */
export function leaveFor(url, { keepInHistory = false } = {}) {
  enterPhase("leaving");
  if (keepInHistory) location.assign(url);
  else location.replace(url);
}

/** Makes an element. String children become text, never HTML. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Gives the answer's JSON, or throws a readable Error that also carries status and data. */
export async function api(method, path, body) {
  if (method !== "GET") enterPhase("writing");
  const payload = body ? { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) } : {};
  const response = await fetch(`/api${path}`, { method, ...payload }).catch(() => {
    throw new Error("Could not reach the server. Try again.");
  });
  if (response.status === 204) return null;
  const data = await response.json().catch(() => null);
  if (response.ok && data) return data;
  throw Object.assign(new Error(data?.error ?? "Something went wrong. Try again."), { status: response.status, data });
}

export const showError = (...parts) => showMessage(byId("error"), parts);
export const showStatus = (text) => showMessage(byId("status"), [text]);

function showMessage(element, parts) {
  element.replaceChildren(...parts);
  element.scrollIntoView({ block: "nearest" });
}

export function clearMessages() {
  byId("error").replaceChildren();
  byId("status").replaceChildren();
}

export function setHeading(text) {
  document.querySelector("h1").textContent = text;
  document.title = `${text} · TeamNotes`;
}

export function lastChange({ updatedBy, updatedAt }) {
  const time = new Date(updatedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return `Last changed by ${updatedBy.email} on ${time}`;
}

export function loginUrl() {
  return location.pathname === "/" ? "/login" : `/login?next=${encodeURIComponent(location.pathname)}`;
}

function reportFailure(error) {
  if (error.status === 401) leaveFor(loginUrl());
  else showError(error.message);
}

function reportLoadFailure(error) {
  if (error.status === 404) return showNotFound();
  reportFailure(error);
  if (error.status === 401) return;
  const retry = actionButton("Try again", { class: "secondary" }, () => location.reload());
  byId("error").after(el("div", {}, retry));
}

/** Runs a button's action: disables it meanwhile, reports failure, and never leaves focus nowhere. */
async function run(button, action) {
  if (phase !== "ready") return;
  clearMessages();
  button.disabled = true;
  try {
    await action();
  } catch (error) {
    reportFailure(error);
  }
  button.disabled = false;
  if (phase === "writing") enterPhase("settling");
  if (document.activeElement === document.body) {
    (button.isConnected ? button : document.querySelector("h1")).focus({ preventScroll: true });
  }
}

export function actionButton(label, attributes, action) {
  const button = el("button", { type: "button", ...attributes }, label);
  button.addEventListener("click", () => run(button, action));
  return button;
}

/** A form that has no submit button at the moment does not submit. */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = form.querySelector("[type=submit]");
    if (button && !button.disabled) run(button, action);
  });
}

/** Starts a logged-in page: checks the session, draws the header, then reveals what load(user) prepared. */
export async function startPage(load) {
  try {
    const { user } = await api("GET", "/me");
    showAccount(user);
    await load(user);
    byId("content").hidden = false;
  } catch (error) {
    reportLoadFailure(error);
  }
  byId("loading").remove();
}

/** "/teams/<id>": the current team's page, and also its address in the API. */
export function teamPath() {
  return `/teams/${location.pathname.split("/")[2]}`;
}

/** Starts a page of one team, under the given tab. Calls load(team, user). */
export function startTeamPage(tab, load) {
  return startPage(async (user) => {
    const [{ team }, { teams }] = await Promise.all([api("GET", teamPath()), api("GET", "/teams")]);
    await load(team, user);
    showTeamBar(team, teams, tab);
  });
}

function showAccount(user) {
  const logOutButton = actionButton("Log out", { class: "secondary small" }, logOut);
  const email = el("span", { class: "muted" }, user.email);
  const account = el("div", { class: "account" }, el("a", { href: "/" }, "Teams"), email, logOutButton);
  document.querySelector("header").append(account);
}

async function logOut() {
  await api("POST", "/logout").catch((error) => {
    if (error.status !== 401) throw error;
  });
  leaveFor("/login");
}

function showTeamBar(current, teams, tab) {
  const teamLinks = teams.map(({ id, name }) => navLink(name, `/teams/${id}`, id === current.id));
  const tabs = Object.entries({ Notes: teamPath(), Members: `${teamPath()}/members` });
  const tabLinks = tabs.map(([name, href]) => navLink(name, href, name === tab));
  document.querySelector("main").prepend(
    el("div", { class: "team-bar" },
      el("nav", { class: "switcher", "aria-label": "Switch team" }, ...teamLinks),
      el("nav", { class: "tabs", "aria-label": "This team" }, ...tabLinks)),
  );
}

function navLink(name, href, isCurrent) {
  return el("a", isCurrent ? { href, "aria-current": "true" } : { href }, name);
}

function showNotFound() {
  setHeading("Not found");
  byId("content").replaceWith(el("p", { class: "muted" }, "There is nothing at this address."));
}
