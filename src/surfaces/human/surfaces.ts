import { join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { findBrowser } from "../../proof/browser/locate.ts";
import { browserLaunch, hasDisplay, type Launch, launch } from "./desktop.ts";

const SURFACES = ["terminal", "window", "tab"] as const;
export type Surface = (typeof SURFACES)[number];

/** Where to ask, best first. With none, the channel is off. */
export type Reach = { surfaces: Surface[]; isStrict: boolean };

const LACKS: Record<Surface, string> = {
  terminal: "there is no terminal to ask at",
  window: "a window needs a display, and Chrome, Edge or Chromium",
  tab: "no browser could be opened",
};

export const unreachable = (why: string): FactoryError =>
  new FactoryError("unavailable", {
    code: "human_unreachable",
    message: `The person cannot be reached on this machine: ${why}.`,
    hint: "They can run `workerwright ui` at their own terminal, or set BROWSER to the program that opens their pages.",
  });

export function reachOf({ env }: Settings, hasTerminal: boolean): Reach {
  const wish = env.WORKERWRIGHT_HUMAN?.trim().toLowerCase();
  const isStrict = wish === "strict";
  if (wish === "off" || !(hasTerminal || isStrict || wish === "on")) return { surfaces: [], isStrict };

  const named = env.WORKERWRIGHT_HUMAN_SURFACE?.trim().toLowerCase();
  const chosen = SURFACES.filter((surface) => surface === named);
  if (named && chosen.length === 0) {
    throw new FactoryError("input", {
      code: "invalid_input",
      message: `WORKERWRIGHT_HUMAN_SURFACE is ${JSON.stringify(named)}.`,
      hint: `Set it to one of ${SURFACES.join(", ")}, or leave it out.`,
    });
  }
  // Whoever names a program for their pages, or `none`, wants no window from another.
  const usual = SURFACES.filter((surface) => ({ terminal: hasTerminal, window: !env.BROWSER, tab: true })[surface]);
  const all = [...new Set([...chosen, ...usual])];
  return { surfaces: isStrict ? all.slice(0, 1) : all.filter((each) => hasTerminal || each !== "terminal"), isStrict };
}

/** The installed browser in app mode. Its profile is its own, so none of the person's extensions can read the page. */
export function windowLaunch(url: string, { env, home }: Settings): Launch | undefined {
  const hasScreen = ["darwin", "win32"].includes(process.platform) || hasDisplay(env);
  const program = hasScreen && findBrowser(env, { withWindow: true });
  if (!program) return undefined;
  const own = [`--user-data-dir=${join(home, "window")}`, "--no-first-run", "--no-default-browser-check"];
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
  // As root, Chromium does not start with its sandbox on.
  const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  return { program, args: [`--app=${url}`, "--window-size=1000,780", ...own, ...quiet, ...asRoot] };
}

/** Opens a page on the first of the surfaces that takes it. Each gets an address of its own, which works once. */
export async function showPage(
  surfaces: readonly Surface[],
  address: () => string,
  settings: Settings,
  openUrl?: (url: string) => Promise<boolean>,
): Promise<void> {
  const { env } = settings;
  for (const surface of surfaces.filter((each) => each !== "terminal")) {
    const url = address();
    const command = surface === "window" ? windowLaunch(url, settings) : browserLaunch(url, env);
    if (await (openUrl?.(url) ?? launch(command, env))) return;
  }
  throw unreachable(LACKS[surfaces.at(-1) ?? "tab"]);
}
