import { showPages } from "./lib/shell.js";
import { appPage } from "./pages/app/page.js";
import { appsPage } from "./pages/apps.js";
import { newRunPage } from "./pages/new-run.js";
import { promptPage } from "./pages/prompt.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";

/** By an address's first part: the page for it alone, and the page for one of its things. */
const PAGES = new Map([
  ["apps", [appsPage, appPage]],
  ["runs", [runsPage, runPage]],
  ["new", [newRunPage, newRunPage]],
  ["prompts", [promptPage, promptPage]],
]);

showPages(({ path: [first, second] }) => PAGES.get(first)?.[second ? 1 : 0] ?? appsPage);
