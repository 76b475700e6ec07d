import module from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { ensureDependencies } from "./dependencies.js";
import { findNode, installNode, isNewEnough } from "./node-runtime.js";
import { endWithLauncher, relaunch } from "./relaunch.js";
import { IS_CLONE, ROOT, SetUpError } from "./set-up.js";

const EXIT_UNAVAILABLE = 4;

/** Runs `work` on a new enough Node, with the dependencies in place. A number that it returns is the exit code. */
export async function launch(scriptUrl, { devTools }, work) {
  try {
    if (!isNewEnough(process.version)) {
      return relaunch(findNode() || installNode(), [fileURLToPath(scriptUrl), ...process.argv.slice(2)]);
    }
    endWithLauncher();
    if (IS_CLONE) ensureDependencies(devTools);
  } catch (error) {
    if (!(error instanceof SetUpError)) throw error;
    return report(error);
  }
  process.env.MASTRA_TELEMETRY_DISABLED = "1";
  process.env.MASTRA_OFFLINE = "1";
  const exitCode = await work();
  if (typeof exitCode === "number") process.exitCode = exitCode;
}

function report({ code, message, hint }) {
  if (process.argv.includes("--json")) console.log(JSON.stringify({ error: { code, message, hint } }));
  console.error(`${message}\n${hint}`);
  process.exitCode = EXIT_UNAVAILABLE;
}

export async function runCli(argv) {
  // Wrangler inherits the cache, and would otherwise compile its large bundle anew for every command.
  const { directory } = module.enableCompileCache();
  if (directory) process.env.NODE_COMPILE_CACHE ??= directory;
  const entry = IS_CLONE ? "src/surfaces/cli/main.ts" : "dist/surfaces/cli/main.js";
  const { main } = await import(pathToFileURL(join(ROOT, entry)).href);
  return main(argv);
}
