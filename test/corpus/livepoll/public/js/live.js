// Talking to the server: API requests, and a live connection that heals itself.
const REQUEST_TIMEOUT_MS = 10000;
const PING_EVERY_MS = 10000;
const ANSWER_WITHIN_MS = 5000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 3000;

export const NO_SUCH_POLL = "no poll with that code";

export const byId = (id) => document.getElementById(id);

/** Writes only real changes, so that status lines are not read out again on every vote. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The code in an address such as /p/abc234. */
export function codeFromAddress() {
  return location.pathname.split("/")[2].toUpperCase();
}

export function pollPath(code, action) {
  return `/api/polls/${encodeURIComponent(code)}/${action}`;
}

/** Never throws: gives {ok, status, data, error}, with status 0 when the network failed. */
export async function callApi(path, { method = "GET", body = undefined, headers = {} } = {}) {
  try {
    const response = await fetch(path, {
      method,
      headers: body ? { ...headers, "Content-Type": "application/json" } : headers,
      body: body ? JSON.stringify(body) : undefined,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const data = await response.json();
    return { ok: response.ok, status: response.status, data, error: data.error ?? "" };
  } catch {
    return { ok: false, status: 0, data: null, error: "Could not reach the server. Try again." };
  }
}

/** Calls onResults with the poll's numbers, now and on every change, and onReconnect after each outage. */
export async function watchPoll(code, onResults, onReconnect = () => {}) {
  const status = byId("connection");
  let failures = 0;

  function receive(results) {
    if (failures > 0) onReconnect();
    failures = 0;
    setText(status, "");
    onResults(results);
  }

  while (true) {
    const answer = await callApi(pollPath(code, "results"));
    if (answer.status === 404) return showNoSuchPoll();
    if (answer.ok) {
      onResults(answer.data);
      await listenUntilDropped(code, receive);
    }
    setText(status, "reconnecting");
    await wait(Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS));
    failures += 1;
  }
}

export function wait(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Opens one WebSocket, and resolves when it closes, fails or goes quiet. */
function listenUntilDropped(code, onResults) {
  return new Promise((resolve) => {
    const socket = new WebSocket(location.origin.replace("http", "ws") + pollPath(code, "live"));
    const listeners = new AbortController();
    const { signal } = listeners;
    const heartbeat = setInterval(ping, PING_EVERY_MS);
    let deadline = setTimeout(drop, PING_EVERY_MS); // For a handshake that hangs.

    function ping() {
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send("ping");
      clearTimeout(deadline);
      deadline = setTimeout(drop, ANSWER_WITHIN_MS);
    }

    function receive({ data }) {
      clearTimeout(deadline);
      if (data !== "pong") onResults(JSON.parse(data));
    }

    function drop() {
      listeners.abort();
      clearInterval(heartbeat);
      clearTimeout(deadline);
      socket.close();
      resolve(undefined);
    }

    socket.addEventListener("message", receive, { signal });
    socket.addEventListener("close", drop, { signal });
    socket.addEventListener("error", drop, { signal });
    window.addEventListener("offline", drop, { signal });
  });
}

function showNoSuchPoll() {
  const message = document.createElement("div");
  message.setAttribute("role", "alert");
  message.append(Object.assign(document.createElement("h1"), { textContent: NO_SUCH_POLL }));
  const home = Object.assign(document.createElement("a"), { href: "/", textContent: "Home" });
  const main = document.querySelector("main");
  main.className = "narrow stack";
  main.replaceChildren(message, home);
}
