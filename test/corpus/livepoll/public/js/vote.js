// The voting page.
import { byId, callApi, codeFromAddress, pollPath, setText, wait, watchPoll } from "./live.js";

const PICK_RETRY_MS = 1500;

const code = codeFromAddress();
const view = Object.fromEntries(["question", "closed", "choices", "error", "pick"].map((id) => [id, byId(id)]));

let poll = null;
let pick = null; // {option, round}, as the server last confirmed it.
let wanted = null; // The latest tap that the server has not answered yet.
let taps = 0;
let loadingPick = false;

function showResults(results) {
  if (!poll) view.choices.append(...results.options.map(createChoice));
  else if (results.round !== poll.round) setText(view.error, "");
  poll = results;
  render();
}

function createChoice({ text }, option) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "choice typed", textContent: text });
  button.addEventListener("click", () => tap(option));
  return button;
}

function render() {
  if (!poll) return;
  const picked = pick && pick.round >= poll.round ? pick.option : null;
  setText(view.question, poll.question);
  setText(view.closed, poll.closed ? "Voting closed" : "");
  setText(view.pick, picked === null ? "" : `Your vote: ${poll.options[picked].text}`);
  view.choices.querySelectorAll("button").forEach((button, option) => {
    button.disabled = poll.closed || !pick;
    button.setAttribute("aria-pressed", String(option === picked));
    button.classList.toggle("sending", option === wanted);
  });
}

/** Asks what this browser picked, until the server answers. This also sets the voter cookie. */
async function loadPick() {
  if (loadingPick) return;
  loadingPick = true;
  const tapsBefore = taps;
  const wasSending = wanted !== null;
  let answer = await callApi(pollPath(code, "vote"));
  while (!answer.ok && answer.status !== 404) {
    await wait(PICK_RETRY_MS);
    answer = await callApi(pollPath(code, "vote"));
  }
  const overtaken = wasSending || taps !== tapsBefore;
  if (answer.ok && !overtaken) pick = answer.data;
  loadingPick = false;
  render();
}

function tap(option) {
  const sending = wanted !== null;
  wanted = option;
  taps += 1;
  render();
  if (!sending) sendWanted();
}

/** Sends one vote at a time, until the latest tap has been answered. */
async function sendWanted() {
  let answeredTaps;
  do {
    answeredTaps = taps;
    await sendVote(wanted);
  } while (answeredTaps !== taps);
  wanted = null;
  render();
}

async function sendVote(option) {
  setText(view.error, "");
  const answer = await callApi(pollPath(code, "vote"), { method: "POST", body: { option } });
  const refused = answer.status >= 400 && answer.status < 500;
  if (answer.ok) pick = answer.data;
  else setText(view.error, refused ? answer.error : "Your vote was not sent. Tap again.");
}

loadPick();
// A vote can arrive though its answer is lost, so the pick is read again after an outage.
watchPoll(code, showResults, loadPick);
