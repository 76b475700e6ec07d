import { stripVTControlCharacters } from "node:util";
import type { LoadedApp } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint, Page } from "../../domain/blueprint.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import { describeFindings } from "../../domain/finding.ts";
import type { Shot } from "../../domain/picture.ts";
import { DEFAULT_ACTOR } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Expectation, Move, Visit, Visited, Width } from "../../domain/visit.ts";
import { inPart } from "../../rules/pages/outline.ts";
import { isFixedPath, isForMembers, pageAt } from "../../rules/pages/pages.ts";
import { actionOf, describeMove, stockedScenario, viewportOf } from "../../rules/pages/visits.ts";
import { stringsIn } from "../../rules/probes/steps.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { type BrowserPool, withBackCache } from "../browser/pool.ts";
import type { Tab } from "../browser/tab.ts";
import { startFinding } from "../report.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { withDeadline } from "../scenario/patience.ts";
import { openPlayback, type Playback } from "../scenario/playback.ts";
import type { ProofTools } from "../tools.ts";
import { photograph, treeOf } from "./camera.ts";
import { actorNamed, addressOf, describeWaysIn, membersOf } from "./guide.ts";

export type Seen = {
  visited: Visited;
  /** Where it ended: the address without its origin, and the id of the page there. */
  address: string;
  page?: string;
  /** A step that failed, errors in the page, and what the app sent to outside services. */
  notes: string[];
  tree: string;
  shots: Shot[];
};

const LINKS = "[...document.links].map((link) => link.href)";

/** A missing browser says nothing of the app, so that alone is thrown on. */
function whatWentWrong(error: unknown): string {
  if (error instanceof FactoryError && error.kind === "unavailable") throw error;
  return clip(stripVTControlCharacters(messageOf(error)), 400);
}

/** Gives the reason instead when the app does not start. */
export async function openShowroom(
  { sandbox }: ProofTools,
  browser: BrowserPool,
  { dir, spec, seed }: { dir: string; spec: AppSpec; seed: string },
): Promise<Showroom | string> {
  const { blueprint } = spec;
  let app: LoadedApp | undefined;
  let playback: Playback | undefined;
  try {
    const loaded = await sandbox.load(dir);
    app = loaded;
    const options = { blueprint, seed, browser: withBackCache(browser) };
    playback = await openPlayback(stockedScenario(spec.scenarios), { ...options, open: (world) => loaded.open(world) });
    const gaps = await playback.runUntil().then(
      () => [],
      (error) =>
        error instanceof ScenarioFailed
          ? [`The sample data is incomplete: its step ${error.failure.step} failed. ${clip(error.message, 200)}`]
          : Promise.reject(error),
    );
    return new Showroom(app, playback, blueprint, [...describeWaysIn(playback, blueprint), ...gaps]);
  } catch (error) {
    await playback?.close();
    await app?.close();
    return `The app does not start.\n${describeFindings([startFinding(error)])}`;
  }
}

/** A copy of the app with its sample data, and a browser for each person who visits. Nothing here fails a check. */
export class Showroom {
  /** Who has an account, and how they and the owner get in. */
  readonly waysIn: string[];
  readonly #app: LoadedApp;
  readonly #playback: Playback;
  readonly #blueprint: Blueprint;
  readonly #tabs = new Map<string, Tab>();
  readonly #links: string[] = [];
  readonly #callsTold = new Set<unknown>();
  #mailedLink: string | undefined;

  constructor(app: LoadedApp, playback: Playback, blueprint: Blueprint, waysIn: string[]) {
    this.#app = app;
    this.#playback = playback;
    this.#blueprint = blueprint;
    this.waysIn = waysIn;
    this.#newCalls();
  }

  /** Takes the steps, then pictures the page at each of `widths`. */
  async visit(visit: Visit, widths: readonly Width[]): Promise<Seen> {
    const actor = actorNamed(this.#playback, visit.as ?? DEFAULT_ACTOR);
    const visited: Visited = { ...visit, ...(visit.as && { as: actor }), done: 0, pages: [] };
    const seen: Seen = { visited, address: "", notes: [], tree: "", shots: [] };
    try {
      const tab = await this.#takeSteps(actor, seen);
      await withDeadline("The page", 60_000, this.#capture(tab, actor, seen, widths));
    } catch (error) {
      seen.notes.push(`The page could not be shown: ${whatWentWrong(error)}`);
    }
    return seen;
  }

  /** Opens each page that has an address, as someone whom it is for. Those with fixed addresses link to the others. */
  async tour(pages: readonly Page[], widths: readonly Width[], actor?: string): Promise<Seen[]> {
    const seen: Seen[] = [];
    const [member] = membersOf(this.#playback);
    for (const page of pages.toSorted((a, b) => Number(isFixedPath(b.path)) - Number(isFixedPath(a.path)))) {
      const on = addressOf(this.#playback, this.#blueprint, page, this.#links);
      const as = actor ?? (member && isForMembers(this.#blueprint, page) ? member : "stranger");
      if (on) seen.push(await this.visit({ as, steps: [{ do: "goto", on }] }, widths));
    }
    return seen;
  }

  async shows(actor: string | undefined, expectation: Expectation): Promise<boolean> {
    try {
      await (await this.#playback.drive(actor ?? DEFAULT_ACTOR)).act(expectation);
      return true;
    } catch (error) {
      whatWentWrong(error);
      return false;
    }
  }

  async close(): Promise<void> {
    await this.#playback.close().finally(() => this.#app.close());
  }

  async #takeSteps(actor: string, { visited, notes }: Seen): Promise<Tab> {
    const { tab, act } = await this.#playback.drive(actor);
    this.#tabs.set(actor, tab);
    await act({ viewport: viewportOf(visited.width) });
    for (const move of visited.steps) {
      try {
        await act(actionOf(move.do === "goto" ? { ...move, on: await this.#destination(move, tab) } : move));
      } catch (error) {
        notes.push(
          `Step ${visited.done + 1} (${describeMove(move)}) failed, so the rest were not tried: ${whatWentWrong(error)}`,
        );
        break;
      }
      visited.done++;
      visited.pages.push(...this.#pagesOf(tab).filter((id) => !visited.pages.includes(id)));
      await this.#playback.world.settle();
      notes.push(...this.#newCalls());
    }
    if (visited.pages.length === 0) visited.pages.push(...this.#pagesOf(tab));
    await tab.leave();
    return tab;
  }

  #pagesOf({ page }: Tab): string[] {
    const found = pageAt(this.#blueprint, URL.parse(page.url())?.pathname ?? "");
    return found ? [found.id] : [];
  }

  /** An address with a made-up id in it differs each time, so a step names where it is to be found. */
  async #destination({ on = "" }: Move, tab: Tab): Promise<string> {
    if (on === "clipboard") return tab.page.evaluate<string>("navigator.clipboard.readText()");
    if (on === "mail") return this.#mailedLink ?? Promise.reject(new Error("The app has sent no link."));
    return (on.startsWith("@") && this.#tabs.get(on.slice(1))?.page.url()) || on;
  }

  #newCalls(): string[] {
    const link = new RegExp(`${escapeRegExp(this.#playback.scope().origin)}/[^\\s"'<>\\\\]*[^\\s"'<>\\\\.,)]`);
    const calls = this.#playback.progress().calls.flatMap(([, seen]) => seen);
    return calls
      .filter((call) => !this.#callsTold.has(call) && this.#callsTold.add(call))
      .map(({ view }) => {
        const { json, form, text, url = "Workers AI" } = Object(view);
        const said = stringsIn(json ?? form ?? text).join(" | ");
        this.#mailedLink = link.exec(said)?.[0].replaceAll("&amp;", "&") ?? this.#mailedLink;
        return `The app sent this to a stand-in for ${url}: ${clip(said, 400)}`;
      });
  }

  async #capture(tab: Tab, actor: string, seen: Seen, widths: readonly Width[]): Promise<void> {
    const { page } = tab;
    seen.address = page.url().replace(this.#playback.scope().origin, "");
    [seen.page] = this.#pagesOf(tab);
    seen.notes.push(...new Set(tab.faults.splice(0).map(({ summary }) => clip(summary, 300))));
    if (tab.leftFor) seen.notes.push(`The browser left the app for ${tab.leftFor}, which this trial cannot open.`);
    if (tab.confirmations > 0) seen.notes.push("The browser asked to confirm, and OK was pressed.");
    tab.confirmations = 0;
    if (widths.length === 0) return;
    seen.tree = await treeOf(page);
    this.#links.push(...(await page.evaluate<string[]>(LINKS)));
    for (const width of widths) {
      const name = `${clip(seen.address, 80)} as ${actor}, ${width}`;
      const text = seen.shots.length === 0 ? inPart(seen.tree) : "The same page.";
      seen.shots.push({ name, text, png: await photograph(page, width) });
    }
  }
}
