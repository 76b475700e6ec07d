import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Page } from "playwright-core";
import type { Code } from "../../domain/codes/code.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Screenshot } from "../../domain/proof.ts";
import { type Action, DEFAULT_ACTOR, type StepOf } from "../../domain/scenario.ts";
import { isAction, stepsOf } from "../../domain/verbs.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { TemplateError } from "../../rules/scenario/templates.ts";
import { actionRuleOf } from "../../rules/scenario/verbs/browser.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { stretch, withDeadline } from "../scenario/patience.ts";
import type { ScenarioState } from "../scenario/state.ts";
import { runAction } from "./actions.ts";
import { auditPage } from "./audit.ts";
import { usablePart } from "./finder.ts";
import { Hands } from "./hands.ts";
import type { BrowserPool } from "./pool.ts";
import { openTab, sizeOf, type Tab } from "./tab.ts";

const ACTION_DEADLINE_MS = 45_000;

const isAtRest = (action: Action): boolean => actionRuleOf(action).leadsTo === "rest";

/** `act` audits nothing, and leaves the page's faults in the tab. `begin` does not wait for its requests either. */
export type Driver = { tab: Tab } & Record<"act" | "begin", (action: Action) => Promise<void>>;

/** A scenario's browsers: one for each actor, which keeps its page from step to step. */
export class Tabs {
  readonly screenshots: Screenshot[] = [];
  readonly #tabs = new Map<string, Tab>();
  readonly #state: ScenarioState;
  readonly #pool: BrowserPool | undefined;
  readonly #screenshotDir: string | undefined;

  constructor(state: ScenarioState, pool: BrowserPool | undefined, screenshotDir: string | undefined) {
    this.#state = state;
    this.#pool = pool;
    this.#screenshotDir = screenshotDir;
  }

  async run(step: StepOf<"browser">): Promise<void> {
    const tab = await this.#tabOf(step.as ?? DEFAULT_ACTOR);
    const actions = [...step.browser, ...(this.#wantsFinalScreenshot(step) ? [{ screenshot: "end" }] : [])];
    await this.#state.settle();
    for (const [index, action] of actions.entries()) {
      await this.#attempt(tab, `action ${index + 1}: ${clip(JSON.stringify(action), 300)}`, async () => {
        this.#state.action = index;
        if (index === 0) await tab.enter();
        await this.#perform(tab, action);
        const next = actions[index + 1];
        if (!next || (isAtRest(action) && !isAtRest(next))) await this.#audit(tab, step.as ?? DEFAULT_ACTOR);
        // A probe plays only the first part of a scenario.
        if (!next && !this.#browser.skipsAudit && this.#isActorsLast(step)) tab.faultIfStillLosing();
        if (!next) await tab.leave();
      });
    }
  }

  async visit(actor: string, path: string): Promise<Page> {
    const tab = await this.#tabOf(actor);
    await tab.enter();
    await this.#perform(tab, { goto: path }).catch(async (error) => {
      throw await this.#explain(tab, `goto ${path}`, error);
    });
    return tab.page;
  }

  /** The actor's tab, up to date with the world, for a caller that acts in it one action at a time. */
  async take(actor: string): Promise<Driver> {
    const tab = await this.#tabOf(actor);
    await this.#state.settle();
    await tab.enter();
    const inTime = (work: Promise<void>) => withDeadline("The page", ACTION_DEADLINE_MS, work);
    return {
      tab,
      act: (action) => inTime(this.#perform(tab, action)),
      begin: (action) => inTime(this.#begin(tab, action)),
    };
  }

  alerts(actor: string): string[] {
    return this.#tabs.get(actor)?.alerts ?? [];
  }

  async close(): Promise<void> {
    await Promise.all([...this.#tabs.values()].map((tab) => tab.close()));
  }

  get #browser(): BrowserPool {
    if (this.#pool) return this.#pool;
    const message = `Scenario ${this.#state.setting.scenario.id} needs a browser.`;
    throw new FactoryError("unavailable", { code: "browser_unavailable", message, hint: "Leave out --no-browser." });
  }

  async #tabOf(actor: string): Promise<Tab> {
    const tab = this.#tabs.get(actor) ?? (await openTab(this.#browser, this.#state, actor));
    this.#tabs.set(actor, tab);
    return tab;
  }

  #isActorsLast({ as = DEFAULT_ACTOR }: StepOf<"browser">): boolean {
    const later = this.#state.setting.scenario.steps.slice(this.#state.position + 1);
    return stepsOf(later, "browser").every((step) => (step.as ?? DEFAULT_ACTOR) !== as);
  }

  #wantsFinalScreenshot(step: StepOf<"browser">): boolean {
    const steps = stepsOf(this.#state.setting.scenario.steps, "browser");
    const hasOwn = steps.some(({ browser }) => browser.some((action) => isAction(action, "screenshot")));
    return this.#screenshotDir !== undefined && !hasOwn && step === steps.at(-1);
  }

  async #begin(tab: Tab, action: Action): Promise<void> {
    const state = this.#state;
    const hands = new Hands(tab, state.scope());
    await runAction(action, { tab, hands, state, photograph: (name) => this.#photograph(tab, name) });
  }

  async #perform(tab: Tab, action: Action): Promise<void> {
    await this.#begin(tab, action);
    if (actionRuleOf(action).leadsTo === "requests") await tab.rest();
  }

  async #audit(tab: Tab, actor: string): Promise<void> {
    if (this.#browser.skipsAudit) return;
    const { position, action, views } = this.#state;
    const audit = async () => {
      if (!tab.isOnApp) return undefined;
      const { fault, layout } = await auditPage(tab.page, this.#browser.accessible);
      if (layout) views.push({ step: position + 1, action, actor, path: new URL(tab.page.url()).pathname, layout });
      return fault;
    };
    // A page may navigate by itself under the audit. Then the one that it lands on is audited.
    const fault = await audit().catch(() => tab.rest().then(audit));
    if (fault) tab.faults.push(fault);
  }

  async #photograph({ page, isOnApp }: Tab, name: string): Promise<void> {
    const size = page.viewportSize();
    if (this.#screenshotDir === undefined || !size || !isOnApp) return;
    const { id } = this.#state.setting.scenario;
    const stem = `${id}-${this.screenshots.length / 2 + 1}-${name.toLowerCase().replace(/[^a-z0-9]+/g, "-")}`;
    for (const viewport of ["phone", "desktop"] as const) {
      const path = join(this.#screenshotDir, `${stem}-${viewport}.png`);
      await page.setViewportSize(sizeOf(viewport));
      await page.screenshot({ path, fullPage: true, animations: "disabled", timeout: stretch(20_000) });
      this.screenshots.push({ name, viewport, file: path });
    }
    await page.setViewportSize(size);
  }

  async #attempt(tab: Tab, what: string, work: () => Promise<void>): Promise<void> {
    try {
      await withDeadline("The page", ACTION_DEADLINE_MS, work());
      const [fault] = [tab, ...this.#tabs.values()].flatMap(({ faults }) => faults);
      if (fault) throw new ScenarioFailed(fault);
    } catch (error) {
      throw await this.#explain(tab, what, error);
    }
  }

  /** Adds what the page shows, and prefers a fault of the page to the symptom that it caused. */
  async #explain({ page, faults, brokenConnection }: Tab, what: string, error: unknown): Promise<Error> {
    if (error instanceof TemplateError || error instanceof FactoryError) return error;
    const summary = clip(stripVTControlCharacters(messageOf(error)), 1200);
    // A lost browser says nothing about the app, so the scenario gets its second try.
    const code: Code = page.context().browser()?.isConnected() ? "browser_action_failed" : "no_answer";
    const failure = error instanceof ScenarioFailed ? error.failure : { code, summary, actual: undefined };
    const snapshot = await usablePart(page)
      .ariaSnapshot({ timeout: stretch(3000) })
      .catch(() => "(no answer)");
    const shown = `The page at ${page.url()} shows:\n${clip(snapshot, 3000)}`;
    const actual = [failure.actual, shown].filter(Boolean).join("\n");
    const explained = { ...failure, ...faults[0], request: what, actual };
    if (!brokenConnection) return new ScenarioFailed(explained);
    // The machine may have dropped it, so this too earns a second try.
    const why = `${explained.summary} A request of the page had got no answer (${brokenConnection}).`;
    return new ScenarioFailed({ ...explained, code: "no_answer", summary: why });
  }
}
