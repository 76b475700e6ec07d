// Host controls. The key stays in the URL's fragment and is never displayed.
import { byId, callApi, codeFromAddress, pollPath, setText, watchPoll } from "./live.js";

const code = codeFromAddress();
const ids = ["question", "error", "panel", "state", "total", "code", "controls", "close", "reset"];
const view = Object.fromEntries(ids.map((id) => [id, byId(id)]));

let poll = null;
let busy = false;

const hostKey = () => location.hash.slice(1);

function checkLink() {
  view.controls.hidden = !hostKey();
  setText(view.error, hostKey() ? "" : "This host link is not valid");
}

function showResults(results) {
  poll = results;
  render();
}

function render() {
  setText(view.question, poll.question);
  setText(view.state, poll.closed ? "Voting closed" : "Voting open");
  setText(view.total, `Total: ${poll.total}`);
  setText(view.code, `Code: ${poll.code}`);
  view.state.classList.toggle("closed", poll.closed);
  view.close.disabled = busy || poll.closed;
  view.reset.disabled = busy;
  view.panel.hidden = false;
}

/** False when the live connection has already brought this change, perhaps with later votes. */
function isAhead(results) {
  return results.round > poll.round || (results.round === poll.round && results.closed && !poll.closed);
}

async function sendCommand(action) {
  busy = true;
  setText(view.error, "");
  render();
  const headers = { Authorization: `Bearer ${hostKey()}` };
  const answer = await callApi(pollPath(code, action), { method: "POST", headers });
  if (answer.ok && isAhead(answer.data)) poll = answer.data;
  busy = false;
  setText(view.error, answer.error);
  render();
  if (document.activeElement === document.body) (poll.closed ? view.reset : view[action]).focus();
}

byId("open-screen").href = `/screen/${code}`;
byId("open-json").href = pollPath(code, "results");
view.close.addEventListener("click", () => sendCommand("close"));
view.reset.addEventListener("click", () => {
  if (confirm("Reset all votes?")) sendCommand("reset");
});
window.addEventListener("hashchange", checkLink);
checkLink();
watchPoll(code, showResults);
