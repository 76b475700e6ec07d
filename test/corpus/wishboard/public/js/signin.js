import { api, byId, onSubmit, showSuccess, startPage } from "./common.js";

const form = byId("link-form");

if (new URLSearchParams(location.search).get("error") === "link") {
  form.querySelector("[role=alert]").textContent = "That link has expired or was already used. Ask for a new one.";
}
onSubmit(form, requestLink);
startPage();

async function requestLink() {
  const { message } = await api("POST", "/api/auth/link", { email: form.elements.email.value });
  showSuccess(form, message);
}
