// The sign-up and login forms. Each posts to the API route that shares its page's name.
import { api, byId, leaveFor, onSubmit, showError } from "./common.js";

const form = byId("account-form");
const route = form.getAttribute("action").replace("/api", "");
const next = new URLSearchParams(location.search).get("next");

/** Where to go afterwards: never another site. */
function destination() {
  try {
    const { href } = new URL(next ?? "/", location.origin);
    return href.startsWith(`${location.origin}/`) ? href : "/";
  } catch {
    return "/";
  }
}

async function submitCredentials() {
  try {
    await api("POST", route, { email: byId("email").value, password: byId("password").value });
    leaveFor(destination());
  } catch (error) {
    showError(error.message);
  }
}

if (next) byId("other-form").search = `?next=${encodeURIComponent(next)}`;
onSubmit(form, submitCredentials);
