import type { Browser, BrowserContext, BrowserContextOptions } from "playwright-core";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { installBrowser } from "./install.ts";
import { type Env, findBrowser } from "./locate.ts";

/** One browser, started when it is first needed. */
export interface BrowserPool {
  /** Throws an `unavailable` FactoryError when no browser can be had. See `withBackCache` for `backCache`. */
  newContext(options: BrowserContextOptions, backCache?: boolean): Promise<BrowserContext>;
  /** Hashes of the page states that axe has passed, as it is slow. */
  readonly accessible: Set<string>;
  /** For a probe's replay, whose pages the scenario itself has already audited. */
  readonly skipsAudit?: true;
  close(): Promise<void>;
}

/**
 * Only the last such flag counts, so this repeats those of Playwright's that matter here. The omnibox popups are
 * whole pages that Chrome would load for every context.
 */
const UNWANTED_FEATURES = [
  "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter",
  "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,msForceBrowserSignIn",
  "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
].join(",");

const FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-pings",
  `--disable-features=${UNWANTED_FEATURES}`,
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** What a browser needs of the environment. Keys stay out. */
const PASSED_ON =
  /^(PATH|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|TE?MP(DIR)?|LANG|LD_LIBRARY_PATH|FONTCONFIG_\w+|XDG_\w+)$/i;

function unavailable(message: string, cause?: unknown): FactoryError {
  const hint =
    "Install Chrome, Edge or Chromium, or set WORKERWRIGHT_BROWSER to one. " +
    "With --no-browser the work goes on, and what pages must do is left unproven.";
  return new FactoryError("unavailable", { code: "browser_unavailable", message, hint, cause });
}

async function launch(env: Env, backCache: boolean): Promise<Browser> {
  const chosen = env.WORKERWRIGHT_BROWSER;
  const executablePath = findBrowser(env) ?? (chosen ? undefined : await installBrowser(env));
  if (!executablePath) {
    throw unavailable(
      chosen ? `WORKERWRIGHT_BROWSER is ${chosen}, which is no program.` : "No browser could be installed.",
    );
  }
  const { chromium } = await import("playwright-core");
  // Playwright drives it over a pipe, so it exits by itself when this process is killed.
  const launching = chromium.launch({
    executablePath,
    // The headless shell has to be asked for it as well.
    args: backCache ? [...FLAGS, "--enable-bfcache"] : FLAGS,
    ignoreDefaultArgs: backCache ? ["--disable-back-forward-cache"] : [],
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  return launching.catch((error) => {
    throw unavailable(`${executablePath} did not start: ${messageOf(error).split("\n")[0]}`, error);
  });
}

export function createBrowserPool(env: Env): BrowserPool {
  const starting = new Map<boolean, Promise<Browser>>();
  let isClosed = false;
  const start = async (backCache: boolean): Promise<Browser> => {
    const browser = await launch(env, backCache);
    return browser.on("disconnected", () => starting.delete(backCache));
  };
  return {
    accessible: new Set(),
    async newContext(options, backCache = false) {
      if (isClosed) throw unavailable("The browser has been closed.");
      const browser = starting.get(backCache) ?? start(backCache);
      starting.set(backCache, browser);
      return (await browser).newContext(options);
    },
    async close() {
      isClosed = true;
      await Promise.all([...starting.values()].map(async (browser) => (await browser.catch(() => undefined))?.close()));
    },
  };
}

/** A second browser, in which Back restores a page as it was left, as a person's does. Playwright turns that off. */
export const withBackCache = (pool: BrowserPool): BrowserPool => ({
  ...pool,
  newContext: (options) => pool.newContext(options, true),
});
