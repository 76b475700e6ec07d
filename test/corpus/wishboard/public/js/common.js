const GENERIC_ERROR = "Something went wrong. Please try again.";
const TOO_LARGE = "Screenshot can be at most 2 MB.";
const MAX_SCREENSHOT_BYTES = 2 * 1024 * 1024;
const VOTE_PAUSE_MS = 500;
const BADGES = {
  open: { label: "Open", className: "badge" },
  planned: { label: "Planned", className: "badge warning" },
  done: { label: "Done", className: "badge success" },
  declined: { label: "Declined", className: "badge danger" },
};

// API calls

/** A failure whose message is fit to show. */
class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Sends a plain object as JSON and FormData as it is. Returns the answer, or throws. */
export async function api(method, path, body) {
  const response = await fetch(path, { method, ...encodeBody(body) });
  if (response.ok) return response.status === 204 ? null : response.json();

  if (response.status === 401 && method !== "GET") location.assign("/signin");
  const answer = await response.json().catch(() => null);
  throw new ApiError(answer?.error ?? GENERIC_ERROR, response.status);
}

function encodeBody(body) {
  if (body === undefined || body instanceof FormData) return { body };
  return { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
}

/** Sends the form for posting or editing, and returns the saved wish. */
export async function sendWishForm(method, path, form) {
  const data = new FormData(form);
  const [file] = form.elements.screenshot.files;
  if (!file) data.delete("screenshot");
  else if (file.size > MAX_SCREENSHOT_BYTES) throw new ApiError(TOO_LARGE, 413);

  try {
    return (await api(method, path, data)).wish;
  } catch (error) {
    throw error.status === 413 ? new ApiError(TOO_LARGE, 413) : error;
  }
}

// Showing things

export function byId(id) {
  return document.getElementById(id);
}

export function fromTemplate(id) {
  return byId(id).content.firstElementChild.cloneNode(true);
}

/** "1 vote", "2 votes". */
export function countOf(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function showBadge(element, status) {
  element.textContent = BADGES[status].label;
  element.className = BADGES[status].className;
}

export function showError(error, element = byId("page-error")) {
  element.textContent = error instanceof ApiError ? error.message : GENERIC_ERROR;
}

export function showSuccess(form, message) {
  form.querySelector("[role=status]").textContent = message;
}

export function clearMessages(form) {
  for (const element of form.querySelectorAll(".alert")) element.textContent = "";
}

// Header

/** Fills in the header. Returns the signed-in person, or null. */
export async function startPage() {
  // A page restored by the Back button would have stale votes, sign-in and disabled buttons.
  window.addEventListener("pageshow", (event) => {
    if (event.persisted) location.reload();
  });
  byId("sign-out").addEventListener("click", signOut);

  const user = await loadUser();
  byId("sign-in").hidden = Boolean(user);
  byId("account").hidden = !user;
  if (user) byId("account-name").textContent = `Signed in as ${user.name}`;
  return user;
}

async function loadUser() {
  try {
    return (await api("GET", "/api/me")).user;
  } catch (error) {
    showError(error);
    return null;
  }
}

async function signOut() {
  const enable = disable(byId("sign-out"));
  try {
    await api("POST", "/api/auth/signout");
    location.assign("/");
  } catch (error) {
    showError(error);
    enable();
  }
}

// Buttons and forms

/** Returns a function that enables the button again and gives back the focus it lost. */
function disable(button) {
  const hadFocus = document.activeElement === button;
  button.disabled = true;
  return () => {
    button.disabled = false;
    if (hadFocus && document.activeElement === document.body) button.focus({ preventScroll: true });
  };
}

/**
 * Runs action once per submit, and shows its failure in the form's alert.
 * If action returns a path, goes there with the button still disabled.
 */
export function onSubmit(form, action) {
  const button = form.querySelector("button[type=submit]");
  button.addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.disabled) return;
    const enable = disable(button);
    clearMessages(form);
    try {
      const destination = await action(form);
      if (destination) location.assign(destination);
      else enable();
    } catch (error) {
      showError(error, form.querySelector("[role=alert]"));
      enable();
    }
  });
}

// Voting

/** The vote button with the count beside it. Keeps wish.voted and wish.votes up to date. */
export function voteControl(wish, user, errorElement) {
  const count = document.createElement("span");
  count.id = `votes-${wish.id}`;

  const button = document.createElement("button");
  button.type = "button";
  button.className = "vote";
  button.setAttribute("aria-label", `Vote for ${wish.title}`);
  button.setAttribute("aria-describedby", count.id);
  button.textContent = "Vote";
  button.addEventListener("click", (event) => {
    if (event.detail > 1) return;
    if (user) toggleVote(button, count, wish, errorElement);
    else location.assign("/signin");
  });
  showVote(button, count, wish);

  const control = document.createElement("div");
  control.className = "vote-control";
  control.append(button, count);
  return control;
}

async function toggleVote(button, count, wish, errorElement) {
  const enable = disable(button);
  // Outlasts the second tap of a double tap, however quickly the server answers.
  const pause = new Promise((resolve) => setTimeout(resolve, VOTE_PAUSE_MS));
  errorElement.textContent = "";
  try {
    Object.assign(wish, await api(wish.voted ? "DELETE" : "PUT", `/api/wishes/${wish.id}/vote`));
    showVote(button, count, wish);
  } catch (error) {
    showError(error, errorElement);
  }
  await pause;
  enable();
}

function showVote(button, count, wish) {
  button.setAttribute("aria-pressed", String(wish.voted));
  count.textContent = countOf(wish.votes, "vote");
}
