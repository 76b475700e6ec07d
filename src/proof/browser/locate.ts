import { accessSync, constants, globSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export type Env = Readonly<Record<string, string | undefined>>;

/** The headless shell comes first: it is the same engine without a window's worth of work for each context. */
const COMMANDS = [
  "chromium-headless-shell",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "chromium",
  "chromium-browser",
];
const MAC_APPS = ["Google Chrome", "Microsoft Edge", "Chromium"];
const WINDOWS_PROGRAMS = [
  "Google/Chrome/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
  "Chromium/Application/chrome.exe",
];
const PLAYWRIGHT_BUILDS = [
  "chromium-*/chrome-*/chrome{,.exe}",
  "chromium-*/chrome-mac*/*.app/Contents/MacOS/*",
  "chromium_headless_shell-*/*/{chrome-headless-shell,headless_shell}{,.exe}",
];

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const findOnPath = (command: string, env: Env): string | undefined =>
  (env.PATH ?? env.Path ?? "")
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, command))
    .find(isProgram);

function installed(env: Env, home: string): (string | undefined)[] {
  if (process.platform === "win32") {
    const roots = [env.PROGRAMFILES ?? env.ProgramFiles, env["ProgramFiles(x86)"], env.LOCALAPPDATA];
    return WINDOWS_PROGRAMS.flatMap((program) => roots.map((root) => root && join(root, program)));
  }
  const folders = process.platform === "darwin" ? ["/Applications", join(home, "Applications")] : [];
  const apps = MAC_APPS.flatMap((app) => folders.map((folder) => join(folder, `${app}.app`, "Contents", "MacOS", app)));
  return [...apps, ...COMMANDS.map((command) => findOnPath(command, env))];
}

function playwrightBuilds(env: Env, home: string): string[] {
  const caches: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, "Library", "Caches"),
    win32: env.LOCALAPPDATA,
  };
  const cache = caches[process.platform] ?? env.XDG_CACHE_HOME ?? join(home, ".cache");
  const cwd = env.PLAYWRIGHT_BROWSERS_PATH ?? join(cache, "ms-playwright");
  return globSync(PLAYWRIGHT_BUILDS, { cwd })
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .map((path) => join(cwd, path));
}

/** The browser to use. When WORKERWRIGHT_BROWSER names one, no other is considered. */
export function findBrowser(env: Env, { withWindow = false } = {}): string | undefined {
  const fits = (path: string | undefined): boolean =>
    Boolean(path && isProgram(path) && !(withWindow && /headless[-_]shell(\.exe)?$/.test(path)));
  const chosen = env.WORKERWRIGHT_BROWSER;
  if (chosen) return [chosen, findOnPath(chosen, env)].find(fits);
  const home = env.HOME ?? homedir();
  return installed(env, home).find(fits) ?? playwrightBuilds(env, home).find(fits);
}
