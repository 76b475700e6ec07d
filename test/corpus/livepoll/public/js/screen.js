// The big screen.
import { byId, codeFromAddress, setText, watchPoll } from "./live.js";

const SMALLEST_PERCENT = 35;
const STEP_PERCENT = 3;

const screen = document.querySelector("main");
const list = byId("results");

function showResults(poll) {
  if (list.children.length === 0) showPoll(poll);
  poll.options.forEach(({ count }, index) => showCount(list.children[index], count, poll.total));
  setText(byId("total"), `Total: ${poll.total}`);
  setText(byId("closed"), poll.closed ? "Voting closed" : "");
  if (overflows()) fitToWindow();
}

/** Shows the parts of a poll that never change. */
function showPoll({ code, question, options }) {
  setText(byId("question"), question);
  setText(byId("address"), `Vote at ${location.host}`);
  setText(byId("code"), `Code: ${code}`);
  list.append(...options.map(createRow));
}

function createRow({ text }) {
  const row = byId("result-template").content.cloneNode(true);
  row.querySelector(".label").textContent = text;
  return row;
}

function showCount(row, count, total) {
  setText(row.querySelector(".count"), String(count));
  row.querySelector(".bar").style.width = `${total ? (100 * count) / total : 0}%`;
}

function overflows() {
  return screen.offsetHeight > window.innerHeight + 1;
}

/** Picks the largest type at which the whole poll is on screen: nobody scrolls a projector. */
function fitToWindow() {
  for (let percent = 100; percent >= SMALLEST_PERCENT; percent -= STEP_PERCENT) {
    screen.style.setProperty("--scale", String(percent / 100));
    if (!overflows()) return;
  }
}

window.addEventListener("resize", fitToWindow);
watchPoll(codeFromAddress(), showResults);
