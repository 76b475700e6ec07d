const KEY_ITEM = "uploadKey";
const MAX_BYTES = 25 * 1024 * 1024;
const TOO_BIG = "File is too big: the limit is 25 MB";
const BAD_DOWNLOADS = "Downloads must be a whole number from 1 to 100";
const WRONG_PASSWORD = "Wrong password";

const byId = (id) => document.getElementById(id);
const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// Numbers the list requests, so that an overtaken answer can be ignored.
let latestListRequest = 0;

// Talking to the API

class WrongPassword extends Error {
  constructor() {
    super(WRONG_PASSWORD);
  }
}

function authHeaders(key) {
  try {
    return new Headers({ Authorization: `Bearer ${key}` });
  } catch {
    // Characters that cannot go in a header cannot be the password either.
    throw new WrongPassword();
  }
}

async function api(path, { method = "GET", body, key = sessionStorage.getItem(KEY_ITEM) } = {}) {
  const response = await fetch(path, { method, body, headers: authHeaders(key) }).catch(() => {
    throw new Error("Could not reach the server. Check your connection and try again.");
  });
  if (response.status === 401) throw new WrongPassword();
  const data = await response.json().catch(() => null);
  if (!response.ok || !data) throw new Error(data?.error ?? "Something went wrong. Try again.");
  return data;
}

function showFailure(error, alertId) {
  if (error instanceof WrongPassword) lock(error.message);
  else byId(alertId).textContent = error.message;
}

function clearMessages() {
  for (const message of document.querySelectorAll(".alert")) message.textContent = "";
}

// The password

function lock(message = "") {
  sessionStorage.removeItem(KEY_ITEM);
  latestListRequest += 1;
  byId("list-rows").replaceChildren();
  hideShareLink();
  clearMessages();
  byId("owner-view").hidden = true;
  byId("unlock-form").hidden = false;
  byId("unlock-error").textContent = message;
  byId("password").focus();
  byId("password").select();
}

function showOwnerView() {
  byId("unlock-form").hidden = true;
  byId("password").value = "";
  byId("owner-view").hidden = false;
  byId("file").focus();
}

async function unlock(event) {
  event.preventDefault();
  const key = byId("password").value;
  clearMessages();
  byId("unlock-button").disabled = true;
  try {
    const { files } = await api("/api/files", { key });
    sessionStorage.setItem(KEY_ITEM, key);
    renderList(files);
    showOwnerView();
  } catch (error) {
    showFailure(error, "unlock-error");
  } finally {
    byId("unlock-button").disabled = false;
  }
}

// Uploading

function readUploadForm() {
  const [file] = byId("file").files;
  if (!file) throw new Error("Choose a file");
  if (file.size > MAX_BYTES) throw new Error(TOO_BIG);
  // The browser sends an unreadable number as "", which would silently become the default.
  if (byId("max-downloads").validity.badInput) throw new Error(BAD_DOWNLOADS);
  return new FormData(byId("upload-form"));
}

function setSending(sending) {
  byId("upload-button").disabled = sending;
  byId("upload-status").textContent = sending ? "Sending…" : "";
}

async function sendFile(body) {
  setSending(true);
  try {
    return await api("/api/files", { method: "POST", body });
  } finally {
    setSending(false);
  }
}

async function upload(event) {
  event.preventDefault();
  clearMessages();
  hideShareLink();
  try {
    const file = await sendFile(readUploadForm());
    byId("upload-status").textContent = "Uploaded";
    byId("file").value = "";
    showShareLink(file.url);
    await loadList();
  } catch (error) {
    showFailure(error, "upload-error");
  }
}

function showShareLink(url) {
  byId("share-link").value = url;
  byId("share").hidden = false;
  selectShareLink();
}

function hideShareLink() {
  byId("share").hidden = true;
  byId("share-link").value = "";
}

function selectShareLink() {
  byId("share-link").focus();
  byId("share-link").select();
}

async function copyShareLink() {
  clearMessages();
  try {
    await navigator.clipboard.writeText(byId("share-link").value);
    byId("upload-status").textContent = "Link copied";
  } catch {
    selectShareLink();
    byId("upload-error").textContent = "Could not copy. The link is selected: copy it by hand.";
  }
}

// The list

function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} bytes`;
  if (bytes < 1024 * 1024) return `${(bytes / 1024).toFixed(1)} KB`;
  return `${(bytes / 1024 / 1024).toFixed(1)} MB`;
}

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function renderTime(iso) {
  return createElement("time", { dateTime: iso, textContent: timeFormat.format(new Date(iso)) });
}

function renderKillButton(file) {
  const button = createElement("button", { type: "button", className: "danger small", textContent: "Kill it now" });
  button.addEventListener("click", () => kill(file, button));
  return button;
}

function renderRow(file) {
  const row = byId("row-template").content.firstElementChild.cloneNode(true);
  const fill = (selector, content) => row.querySelector(selector).append(content);
  const live = file.status === "live";
  row.id = `row-${file.id}`;
  fill(".name", live ? createElement("a", { href: file.url, textContent: file.name }) : file.name);
  fill(".size", formatSize(file.size));
  fill(".created", renderTime(file.createdAt));
  fill(".expires", renderTime(file.expiresAt));
  fill(".downloads", `${file.downloads} of ${file.maxDownloads}`);
  fill(".badge", file.status);
  fill(".row-actions", live ? renderKillButton(file) : "–");
  row.querySelector(".badge").classList.toggle("success", live);
  return row;
}

function renderList(files) {
  byId("list-rows").replaceChildren(...files.map(renderRow));
  byId("list-loading").hidden = true;
  byId("list-table").hidden = files.length === 0;
  byId("list-empty").hidden = files.length > 0;
}

async function loadList() {
  const request = ++latestListRequest;
  byId("list-error").textContent = "";
  byId("list-loading").hidden = !(byId("list-table").hidden && byId("list-empty").hidden);
  try {
    const { files } = await api("/api/files");
    if (request === latestListRequest) renderList(files);
  } catch (error) {
    if (request !== latestListRequest) return;
    byId("list-loading").hidden = true;
    showFailure(error, "list-error");
  }
}

async function kill(file, button) {
  if (!confirm(`Kill ${file.name}?`)) return;
  clearMessages();
  button.disabled = true;
  try {
    const deadFile = await api(`/api/files/${encodeURIComponent(file.id)}/kill`, { method: "POST" });
    byId(`row-${file.id}`)?.replaceWith(renderRow(deadFile));
    if (byId("share-link").value === file.url) hideShareLink();
    byId("list-status").textContent = "The link is dead and the file is deleted.";
    byId("list-heading").focus({ preventScroll: true });
    await loadList();
  } catch (error) {
    button.disabled = false;
    showFailure(error, "list-error");
  }
}

// Starting up

byId("unlock-form").addEventListener("submit", unlock);
byId("upload-form").addEventListener("submit", upload);
byId("copy-button").addEventListener("click", copyShareLink);
byId("refresh-button").addEventListener("click", loadList);

if (sessionStorage.getItem(KEY_ITEM)) {
  showOwnerView();
  loadList();
} else {
  lock();
}
