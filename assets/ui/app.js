import { showPages } from "./lib/shell.js";
import { newRunPage } from "./pages/new-run.js";
import { promptPage } from "./pages/prompt.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";

const PAGES = new Map([
  ["new", newRunPage],
  ["prompts", promptPage],
]);

showPages(({ path: [first, second] }) => (first === "runs" && second ? runPage : (PAGES.get(first) ?? runsPage)));
