const TOKEN_KEY = "adminToken";
const WRONG_TOKEN = "Wrong token";
const BADGE_STYLES = { pending: "warning", delivered: "success", dead: "danger" };
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @returns {any} */
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

const views = ["token-form", "loading", "load-failed", "events"].map(byId);
// Events whose tries are showing. They stay open when the list is reloaded.
const openEventIds = new Set();

let token = localStorage.getItem(TOKEN_KEY) ?? "";
let latestListRequest = 0;

// The API

class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Calls the API and returns its JSON, or throws an ApiError. */
async function api(method, path) {
  const response = await fetch(path, { method, headers: authHeaders(), cache: "no-store" }).catch(() => null);
  if (!response) throw new ApiError(0, "Could not reach the server");

  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new ApiError(response.status, answer?.error ?? "Something went wrong");
}

function authHeaders() {
  try {
    return new Headers({ Authorization: `Bearer ${token}` });
  } catch {
    // A token that no header can carry cannot be the right one.
    throw new ApiError(401, WRONG_TOKEN);
  }
}

// Messages and views

function clearMessages() {
  byId("status").textContent = "";
  byId("error").textContent = "";
}

function showFailure(error) {
  if (error.status === 401) forgetToken();
  byId("error").textContent = error.status === 401 ? WRONG_TOKEN : error.message;
}

function showView(id) {
  for (const view of views) view.hidden = view.id !== id;
  byId("refresh").hidden = id === "token-form";
}

/** Runs what a button does, with the button disabled meanwhile and any failure shown. */
async function runAction(button, action) {
  clearMessages();
  button.disabled = true;
  try {
    await action();
  } catch (error) {
    showFailure(error);
  } finally {
    button.disabled = false;
  }
}

// The token

function askForToken() {
  showView("token-form");
  byId("token").focus();
  byId("token").select();
}

async function saveToken() {
  token = byId("token").value.trim();
  const { events } = await api("GET", "/api/events");
  localStorage.setItem(TOKEN_KEY, token);
  byId("token-form").reset();
  renderEvents(events);
  byId("dead-heading").focus();
}

function forgetToken() {
  token = "";
  latestListRequest++;
  localStorage.removeItem(TOKEN_KEY);
  openEventIds.clear();
  renderSection("dead", []);
  renderSection("recent", []);
  clearMessages();
  askForToken();
}

// The list of events

async function loadEvents() {
  const request = ++latestListRequest;
  if (byId("events").hidden) showView("loading");
  try {
    const { events } = await api("GET", "/api/events");
    if (request === latestListRequest) renderEvents(events);
  } catch (error) {
    if (request !== latestListRequest) return;
    if (byId("events").hidden) showView("load-failed");
    showFailure(error);
  }
}

function hasDeadDelivery(event) {
  return event.deliveries.some((delivery) => delivery.status === "dead");
}

function renderEvents(events) {
  const dead = events.filter(hasDeadDelivery);
  renderSection("dead", dead);
  renderSection("recent", events.filter((event) => !hasDeadDelivery(event)));
  byId("dead-count").textContent = dead.length === 1 ? "1 event" : `${dead.length} events`;
  byId("dead-count").hidden = dead.length === 0;
  showView("events");
}

function renderSection(name, events) {
  byId(`${name}-list`).replaceChildren(...events.map(eventItem));
  byId(`${name}-list`).hidden = events.length === 0;
  byId(`${name}-empty`).hidden = events.length > 0;
}

// One event

function eventItem(event) {
  const item = fromTemplate("event-template");
  const toggle = item.querySelector(".toggle");
  const deliveries = item.querySelector(".deliveries");
  let shown = event;
  let latestToggle = 0;

  function render(open) {
    toggle.setAttribute("aria-expanded", String(open));
    deliveries.replaceChildren(...shown.deliveries.map((delivery) => deliveryBlock(delivery, open)));
  }

  async function expand() {
    const request = ++latestToggle;
    const isCurrent = () => request === latestToggle && item.isConnected;
    openEventIds.add(event.id);
    render(true);
    try {
      const detailed = await api("GET", `/api/events/${encodeURIComponent(event.id)}`);
      if (!isCurrent()) return;
      shown = detailed;
      render(true);
      // It has changed since the list was loaded, and now belongs in the other section.
      if (hasDeadDelivery(detailed) !== hasDeadDelivery(event)) void loadEvents();
    } catch (error) {
      if (!isCurrent()) return;
      collapse();
      showFailure(error);
    }
  }

  function collapse() {
    latestToggle++;
    openEventIds.delete(event.id);
    render(false);
  }

  toggle.textContent = `${event.source} / ${event.eventId}`;
  toggle.addEventListener("click", () => {
    clearMessages();
    if (openEventIds.has(event.id)) collapse();
    else void expand();
  });
  setTime(item.querySelector("time"), event.receivedAt);

  if (openEventIds.has(event.id)) void expand();
  else render(false);
  return item;
}

function deliveryBlock(delivery, open) {
  const block = fromTemplate("delivery-template");
  block.querySelector(".url").textContent = delivery.url;

  const badge = block.querySelector(".badge");
  badge.textContent = delivery.status;
  badge.classList.add(BADGE_STYLES[delivery.status]);

  const button = block.querySelector(".resend");
  if (delivery.status === "dead") {
    button.addEventListener("click", () => runAction(button, () => sendAgain(delivery)));
  } else {
    button.remove();
  }

  if (open) showTries(block, delivery);
  return block;
}

/** delivery.tries is missing until the event's details have been loaded. */
function showTries(block, { url, tries }) {
  if (tries?.length > 0) {
    const table = block.querySelector(".tries");
    table.setAttribute("aria-label", `Tries for ${url}`);
    table.tBodies[0].replaceChildren(...tries.map(tryRow));
    table.hidden = false;
  } else {
    const note = block.querySelector(".no-tries");
    if (!tries) note.textContent = "Loading…";
    note.hidden = false;
  }
}

function tryRow({ attempt, at, statusCode, error }) {
  const row = fromTemplate("try-template");
  row.querySelector(".attempt").textContent = String(attempt);
  row.querySelector(".result").textContent = String(statusCode ?? error);
  setTime(row.querySelector("time"), at);
  return row;
}

function setTime(element, iso) {
  element.dateTime = iso;
  element.textContent = TIME_FORMAT.format(new Date(iso));
}

async function sendAgain(delivery) {
  try {
    await api("POST", `/api/deliveries/${encodeURIComponent(delivery.id)}/resend`);
  } catch (error) {
    // No longer dead, or no longer there: what the page shows is out of date.
    if (error.status === 404 || error.status === 409) await loadEvents();
    throw error;
  }
  byId("status").textContent = "Sending again";
  await loadEvents();
  byId("dead-heading").focus({ preventScroll: true });
}

// Start

byId("token-form").addEventListener("submit", (event) => {
  event.preventDefault();
  void runAction(byId("save-token"), saveToken);
});
byId("refresh").addEventListener("click", () => runAction(byId("refresh"), loadEvents));

if (token) void loadEvents();
else askForToken();
