const TOKEN_KEY = "adminToken";
const WRONG_TOKEN = "Wrong token";

/** @returns {any} */
const byId = (id) => document.getElementById(id);

const tokenForm = byId("token-form");
const tokenInput = byId("token");
const createForm = byId("create-form");
const urlInput = byId("url");
const slugInput = byId("slug");
const rows = byId("rows");
const listStates = ["loading", "empty", "load-failed", "table"].map(byId);

let token = localStorage.getItem(TOKEN_KEY) ?? "";
let latestListRequest = 0;

// The API

class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Calls the API and returns its JSON (null for a 204), or throws an ApiError. */
async function api(method, path, data) {
  const headers = requestHeaders();
  const body = data ? JSON.stringify(data) : undefined;
  const response = await fetch(path, { method, headers, body }).catch(() => null);
  if (!response) throw new ApiError(0, "Could not reach the server");
  if (response.status === 204) return null;

  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new ApiError(response.status, answer?.error ?? "Something went wrong. Please try again.");
}

function requestHeaders() {
  try {
    return new Headers({ Authorization: `Bearer ${token}`, "Content-Type": "application/json" });
  } catch {
    // A token that no header can carry cannot be the right one.
    throw new ApiError(401, WRONG_TOKEN);
  }
}

// Messages and views

function showMessage({ status = "", error = "" }) {
  byId("status").textContent = status;
  byId("error").textContent = error;
}

function showFailure(error) {
  if (error.status === 401) {
    forgetToken();
    showMessage({ error: WRONG_TOKEN });
  } else {
    // Leaves the status alone: a link may have been made even if the list then fails to load.
    byId("error").textContent = error.message;
  }
}

function showView(unlocked) {
  tokenForm.hidden = unlocked;
  createForm.hidden = !unlocked;
  byId("links").hidden = !unlocked;
  (unlocked ? urlInput : tokenInput).focus();
}

function showListState(id) {
  for (const element of listStates) element.hidden = element.id !== id;
}

/** Runs what a button does, with the button disabled meanwhile and any failure shown. */
async function runAction(button, action) {
  showMessage({});
  button.disabled = true;
  try {
    await action();
  } catch (error) {
    showFailure(error);
  } finally {
    button.disabled = false;
  }
}

function onSubmit(form, button, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    runAction(button, action);
  });
}

// The token

async function saveToken() {
  token = tokenInput.value.trim();
  const { links } = await api("GET", "/api/links");
  localStorage.setItem(TOKEN_KEY, token);
  tokenForm.reset();
  renderLinks(links);
  showView(true);
}

function forgetToken() {
  token = "";
  latestListRequest++;
  localStorage.removeItem(TOKEN_KEY);
  rows.replaceChildren();
  showView(false);
  tokenInput.select();
}

// The links

async function loadLinks() {
  const request = ++latestListRequest;
  if (rows.children.length === 0 && byId("empty").hidden) showListState("loading");
  try {
    const { links } = await api("GET", "/api/links");
    if (request === latestListRequest) renderLinks(links);
  } catch (error) {
    if (request !== latestListRequest) return;
    if (rows.children.length === 0) showListState("load-failed");
    showFailure(error);
  }
}

function renderLinks(links) {
  rows.replaceChildren(...links.map(linkRow));
  showTableOrEmpty();
}

function showTableOrEmpty() {
  showListState(rows.children.length > 0 ? "table" : "empty");
}

function linkRow(link) {
  const row = byId("row-template").content.firstElementChild.cloneNode(true);
  row.querySelector(".short-url").textContent = link.shortUrl;
  row.querySelector(".destination").textContent = link.url;
  row.querySelector(".clicks").textContent = String(link.clicks);
  row.querySelector(".copy").addEventListener("click", () => copyLink(link));

  const deleteButton = row.querySelector(".delete");
  deleteButton.addEventListener("click", () => {
    if (confirm(`Delete /${link.slug}?`)) runAction(deleteButton, () => deleteLink(link, row));
  });
  return row;
}

async function createLink() {
  const link = await api("POST", "/api/links", { url: urlInput.value, slug: slugInput.value || undefined });
  createForm.reset();
  showMessage({ status: `Created ${link.shortUrl}` });
  void loadLinks();
}

async function copyLink(link) {
  try {
    await navigator.clipboard.writeText(link.shortUrl);
    showMessage({ status: "Copied" });
  } catch {
    showMessage({ error: "Could not copy. Select the short link and copy it by hand." });
  }
}

async function deleteLink(link, row) {
  try {
    await api("DELETE", `/api/links/${encodeURIComponent(link.slug)}`);
  } catch (error) {
    // A 404 means that it was already deleted elsewhere, so its row should go too.
    if (error.status !== 404) throw error;
  }
  row.remove();
  showTableOrEmpty();
  showMessage({ status: "Link deleted" });
  byId("links-heading").focus({ preventScroll: true });
  // Overtakes any list still on its way, which could bring the row back.
  void loadLinks();
}

// Start

onSubmit(tokenForm, byId("save-token"), saveToken);
onSubmit(createForm, byId("shorten"), createLink);
byId("retry").addEventListener("click", () => runAction(byId("retry"), loadLinks));

showView(token !== "");
if (token) void loadLinks();
