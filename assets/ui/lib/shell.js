import { fault } from "../views/parts.js";
import { forgetFetched } from "./fetched.js";
import { forgetForms } from "./forms.js";
import { h } from "./h.js";
import { patch } from "./patch.js";
import { currentRoute } from "./route.js";

const errorPage = {
  title: () => "Not available",
  view: (error) =>
    h(
      "div.narrow.stack",
      h("h1", "This page is not available"),
      h("div.callout.bad", fault(error)),
      h("p", h("a", { href: "#/" }, "Back to the start")),
    ),
};

const root = document.querySelector("#page");
const connection = document.querySelector("#connection");

let pageFor;
let shown;
let latestLoad = 0;
let timer;

function draw() {
  if (!shown) return;
  const { page, data, route } = shown;
  document.title = `${page.title(data)} · Workerwright`;
  const focused = root.contains(document.activeElement) && document.activeElement;
  patch(root, [page.view(data, route)]);
  // A form that has done its job goes, and must not take the keyboard's place in the page with it.
  if (focused && !focused.isConnected) focusOn(root.querySelector("h1"));
}

function focusOn(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  // Beside a list, the evidence stays in view by itself. It is the sentence that may be out of sight.
  const sentence = root.querySelector(".sentence[aria-current]");
  (sentence?.offsetParent ? sentence : element).scrollIntoView({ block: "nearest" });
}

/** Takes a keyboard or a screen reader to what was opened, unless it is still on a control of the same page. */
function arrive(samePage) {
  const target = root.querySelector("[data-arrive]");
  if (!target && samePage && root.contains(document.activeElement)) return;
  if (!target) scrollTo(0, 0);
  focusOn(target ?? root.querySelector("h1"));
}

async function load(event) {
  clearTimeout(timer);
  const turn = ++latestLoad;
  const { hash } = location;
  const route = currentRoute();
  const moved = shown?.hash !== hash;
  let page = pageFor(route);
  const { everyMs = 2000 } = page;
  // A form that was sent may have changed anything.
  const earlier = !moved && shown.page === page && event?.type !== "reload" ? shown.data : undefined;
  let data;
  let offline;
  try {
    data = await page.load(route, earlier);
  } catch (error) {
    if (error.code === "offline" && shown) offline = error;
    else [page, data] = [errorPage, error];
  }
  if (turn !== latestLoad) return;
  patch(connection, offline ? [`${offline.message} ${offline.hint}`] : []);
  if (!offline) {
    const samePage = shown?.page === page;
    if (moved) {
      forgetForms();
      forgetFetched();
    }
    shown = { page, data, route, hash };
    draw();
    if (moved) arrive(samePage);
  }
  timer = setTimeout(load, document.hidden || offline ? 5000 : everyMs);
}

/**
 * Shows the page that `choose` gives for each address. A page is `{ load(route, earlier), title(data), view(data, route) }`,
 * and is loaded again every `everyMs`.
 */
export function showPages(choose) {
  pageFor = choose;
  addEventListener("redraw", draw);
  for (const type of ["hashchange", "reload", "visibilitychange"]) addEventListener(type, load);
  load();
}
