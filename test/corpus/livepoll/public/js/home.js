// Home: join a poll, or make one.
import { NO_SUCH_POLL, byId, callApi, pollPath } from "./live.js";

const MIN_OPTIONS = 2;
const MAX_OPTIONS = 6;

const optionList = byId("options");
const optionInputs = () => [...optionList.querySelectorAll("input")];

/** Runs action on submit, and shows the error message that it gives back, if any. */
function handleSubmit(form, action) {
  const button = form.querySelector("[type=submit]");
  const error = form.querySelector("[role=alert]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    error.textContent = "";
    button.disabled = true;
    error.textContent = await action();
    button.disabled = false;
    if (document.activeElement === document.body) button.focus();
  });
}

async function joinPoll() {
  const code = byId("join-code").value.trim().toUpperCase();
  if (!/^[A-Z0-9]+$/.test(code)) return NO_SUCH_POLL;
  const answer = await callApi(pollPath(code, "results"));
  if (answer.ok) location.assign(`/p/${code}`);
  return answer.error;
}

async function createPoll() {
  const body = { question: byId("question").value, options: optionInputs().map((input) => input.value) };
  const answer = await callApi("/api/polls", { method: "POST", body });
  if (answer.ok) showCreated(answer.data);
  return answer.error;
}

function showCreated({ code, hostUrl }) {
  byId("created-code").value = code;
  byId("host-link").value = hostUrl;
  byId("open-screen").href = `/screen/${code}`;
  byId("open-host").href = hostUrl;
  byId("create-form").hidden = true;
  byId("created").hidden = false;
  byId("created-heading").focus();
}

function addOption() {
  const number = optionInputs().length + 1;
  const field = byId("option-template").content.cloneNode(true);
  field.querySelector("input").id = `option-${number}`;
  Object.assign(field.querySelector("label"), { htmlFor: `option-${number}`, textContent: `Option ${number}` });
  optionList.append(field);
}

function removeOption() {
  optionList.lastElementChild.remove();
}

function changeOptions(change) {
  change();
  const inputs = optionInputs();
  byId("add-option").hidden = inputs.length >= MAX_OPTIONS;
  byId("remove-option").hidden = inputs.length <= MIN_OPTIONS;
  inputs.at(-1).focus();
}

while (optionInputs().length < MIN_OPTIONS) addOption();
handleSubmit(byId("join-form"), joinPoll);
handleSubmit(byId("create-form"), createPoll);
byId("add-option").addEventListener("click", () => changeOptions(addOption));
byId("remove-option").addEventListener("click", () => changeOptions(removeOption));
byId("host-link").addEventListener("focus", () => byId("host-link").select());
