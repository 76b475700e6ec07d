import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Dialog, Page, Request, Response } from "playwright-core";
import type { Code } from "../../domain/codes/code.ts";
import type { Viewport } from "../../domain/scenario.ts";
import { matchRoute } from "../../rules/blueprint/routes.ts";
import { declaredStatuses } from "../../rules/scenario/statuses.ts";
import type { Jar } from "../scenario/jar.ts";
import { stretch, withDeadline } from "../scenario/patience.ts";
import type { ScenarioState } from "../scenario/state.ts";
import { eventually } from "./finder.ts";
import { type Gateway, type Interceptor, openGateway } from "./gateway.ts";
import { overhearRequest, overhearSocket } from "./overhear.ts";
import type { BrowserPool } from "./pool.ts";

export type PageFault = { code: Code; summary: string };

const SIZES = { phone: [375, 667], desktop: [1280, 800] } as const;
const SAME_SITE = ["Strict", "Lax", "None"] as const;
const ASSET_TYPES = ["script", "stylesheet", "image", "font", "media", "manifest"];
const QUIET_MS = 60;
/** How a request fails when a step has cut the browser off, or the gateway has garbled its answer. */
const ASKED_FOR = /INTERNET_DISCONNECTED|MULTIPLE_CONTENT_LENGTH/;

export function sizeOf(viewport: Viewport): { width: number; height: number } {
  const [width, height] = typeof viewport === "string" ? SIZES[viewport] : viewport;
  return { width, height };
}

/** Playwright's own clock also takes over timers, and then hides the errors that are thrown in them. */
const clockScript = (offset: number, frozenAt?: number): string => `(() => {
  const key = Symbol.for("workerwright.clock");
  if (!(key in globalThis)) {
    const real = Date.now;
    const now = () => globalThis[key].frozenAt ?? real() + globalThis[key].offset;
    globalThis.Date = new Proxy(Date, {
      get: (target, name) => (name === "now" ? now : target[name]),
      construct: (target, args, next) => Reflect.construct(target, args.length ? args : [now()], next),
    });
  }
  globalThis[key] = ${JSON.stringify({ offset, frozenAt })};
})()`;

export async function openTab(pool: BrowserPool, state: ScenarioState, actor: string): Promise<Tab> {
  const gateway = await openGateway(state.scope().origin, (request) => overhearRequest(state, actor, request));
  try {
    const context = await pool.newContext({
      proxy: { server: gateway.url, bypass: "<-loopback>" },
      viewport: sizeOf(state.setting.scenario.actors?.[actor]?.viewport ?? "phone"),
      permissions: ["clipboard-read", "clipboard-write"],
      locale: "en-US",
      timezoneId: state.setting.scenario.actors?.[actor]?.timeZone ?? "UTC",
      reducedMotion: "reduce",
      serviceWorkers: "block",
    });
    context.setDefaultTimeout(stretch(8000));
    context.setDefaultNavigationTimeout(stretch(20_000));
    const page = await context.newPage();
    page.on("websocket", (socket) => overhearSocket(state, actor, socket));
    return new Tab(state, state.actor(actor).jar, gateway, context, page);
  } catch (error) {
    gateway.close();
    throw error;
  }
}

/** One actor's browser, and all that has gone wrong in it. */
export class Tab {
  /** The newest page: a link that opens another tab is followed there. */
  page: Page;
  readonly faults: PageFault[] = [];
  readonly alerts: string[] = [];
  /** How the next confirm dialog is answered, and how many have been asked. */
  answer: "accept" | "dismiss" = "accept";
  confirmations = 0;
  /** How often the page has asked before it was left. */
  leaveWarnings = 0;
  /** Where the page went when it left the app, which no test follows. */
  leftFor: string | undefined;
  #broken: string | undefined;
  /** Leaving a page aborts its requests, so this counts only while the page is still there. */
  #aborted: string | undefined;
  readonly #answered = new WeakSet<Request>();
  readonly #state: ScenarioState;
  readonly #jar: Jar;
  readonly #gateway: Gateway;
  readonly #context: BrowserContext;
  readonly #inFlight = new Set<Request>();
  readonly #uploadFolders: string[] = [];
  #clockOffset = 0;

  constructor(state: ScenarioState, jar: Jar, gateway: Gateway, context: BrowserContext, page: Page) {
    this.#state = state;
    this.#jar = jar;
    this.#gateway = gateway;
    this.#context = context;
    this.page = page;
    page.on("websocket", (socket) => this.#checkOrigin(socket.url().replace(/^ws/, "http")));
    page.on("domcontentloaded", () => {
      this.#aborted = undefined;
    });
    context.on("page", (opened) => {
      this.page = opened;
    });
    context.on("weberror", (event) => {
      const { stack, message } = event.error();
      this.faults.push({ code: "page_error", summary: `The page threw: ${stack || message}` });
    });
    context.on("dialog", (dialog) => this.#onDialog(dialog));
    context.on("request", (request) => this.#onRequest(request));
    context.on("response", (response) => this.#onResponse(response));
    context.on("requestfinished", (request) => this.#inFlight.delete(request));
    context.on("requestfailed", (request) => this.#onFailure(request));
  }

  /** Why a request to the app got no answer, where no step had asked for that. */
  get brokenConnection(): string | undefined {
    return this.#broken ?? this.#aborted;
  }

  get isOnApp(): boolean {
    return URL.parse(this.page.url())?.origin === this.#state.scope().origin;
  }

  /** Brings the browser up to date with the world's clock and the actor's cookies. */
  async enter(): Promise<void> {
    const { now, origin } = this.#state.scope();
    const offset = Math.round(now - Date.now());
    const frozenAt = this.#state.setting.scenario.frozen ? now : undefined;
    if (frozenAt !== undefined || Math.abs(offset - this.#clockOffset) > 500) {
      this.#clockOffset = offset;
      await this.#context.addInitScript(clockScript(offset, frozenAt));
      await this.page.evaluate(clockScript(offset, frozenAt));
    }
    const live = this.#jar.live();
    for (const { name, path } of await this.#context.cookies()) {
      const isLive = live.some((cookie) => cookie.name === name && cookie.path === path);
      if (!isLive) await this.#context.clearCookies({ name, path });
    }
    const domain = new URL(origin).hostname;
    for (const { expiresAt, sameSite, ...cookie } of live) {
      const policy = SAME_SITE.find((known) => known === sameSite);
      // The browser refuses a cookie that it would also have refused from the app.
      await this.#context.addCookies([{ ...cookie, domain, sameSite: policy }]).catch(() => {});
    }
  }

  /** The write that is to lose its answer may come in any later step, so this is asked only after the last. */
  faultIfStillLosing(): void {
    if (!this.#gateway.isLosing()) return;
    this.faults.push({
      code: "browser_action_failed",
      summary: "An answer was to be lost, but the page sent no write.",
    });
  }

  /** Hands the browser's cookies back to the actor. */
  async leave(): Promise<void> {
    const before = this.#jar.live();
    const cookies = (await this.#context.cookies()).map(
      ({ name, value, path, httpOnly, secure, sameSite, expires }) => {
        const expiresAt = expires < 0 ? Number.POSITIVE_INFINITY : expires * 1000 + this.#clockOffset;
        const unchanged = before.find((known) => expires < 0 && known.name === name && known.value === value);
        return unchanged ?? { name, value, path, httpOnly, secure, sameSite, expiresAt };
      },
    );
    this.#jar.replace(cookies);
  }

  /** Waits, for a while at most, until the page has stopped making requests. */
  async rest(): Promise<void> {
    const end = Date.now() + stretch(5000);
    for (let quiet = 0; quiet < 2 && Date.now() < end; quiet = this.#inFlight.size === 0 ? quiet + 1 : 0) {
      await sleep(QUIET_MS / 2);
      // A trip to the page flushes the requests that it has begun, however busy the machine is.
      await withDeadline("The page", 2000, this.page.evaluate("true")).catch(() => {});
    }
  }

  /** A page that the browser restores fires no load event, and may at once load itself again. */
  async goBack(): Promise<void> {
    await this.page.goBack({ waitUntil: "commit" });
    const isLoaded = () => this.page.evaluate<boolean>('document.readyState === "complete"');
    await eventually(isLoaded);
  }

  async setOffline(offline: boolean): Promise<void> {
    this.#gateway.setOffline(offline);
    await this.#context.setOffline(offline);
  }

  async restoreSignal(): Promise<void> {
    this.#gateway.loseNextAnswer(false);
    await this.setOffline(false);
  }

  intercept(decide: Interceptor): void {
    this.#gateway.intercept(decide);
  }

  loseNextAnswer(): void {
    this.#gateway.loseNextAnswer();
  }

  /** The browser reads the file only when the page does, so it stays until the tab closes. */
  putOnDisk(filename: string, bytes: Uint8Array): string {
    const folder = mkdtempSync(join(tmpdir(), "workerwright-upload-"));
    this.#uploadFolders.push(folder);
    const path = join(folder, filename.replace(/^\.*$|[\\/:*?"<>|\p{Cc}]/gu, "_"));
    writeFileSync(path, bytes);
    return path;
  }

  async close(): Promise<void> {
    await this.#context.close().catch(() => {});
    for (const folder of this.#uploadFolders) rmSync(folder, { recursive: true, force: true });
    this.#gateway.close();
  }

  #onDialog(dialog: Dialog): void {
    const type = dialog.type();
    if (type === "confirm") this.confirmations++;
    if (type === "beforeunload") this.leaveWarnings++;
    if (type === "alert" || type === "prompt") {
      this.alerts.push(dialog.message());
      const summary = `The page called ${type}("${dialog.message()}"). Show messages in the page, and text as text.`;
      this.faults.push({ code: "page_alert", summary });
    }
    const isAccepted = type === "beforeunload" || (type === "confirm" && this.answer === "accept");
    (isAccepted ? dialog.accept() : dialog.dismiss()).catch(() => {});
  }

  #isForeign(url: string): boolean {
    return /^https?:/.test(url) && URL.parse(url)?.origin !== this.#state.scope().origin;
  }

  #checkOrigin(url: string): void {
    if (!this.#isForeign(url)) return;
    this.faults.push({
      code: "foreign_request",
      summary: `The page asked another origin for ${url}. Serve it yourself.`,
    });
  }

  #onRequest(request: Request): void {
    const url = request.url();
    if (request.resourceType() !== "eventsource") this.#inFlight.add(request);
    if (!request.isNavigationRequest() || isInFrame(request)) this.#checkOrigin(url);
    else this.leftFor = this.#isForeign(url) ? url : undefined;
  }

  #onFailure(request: Request): void {
    this.#inFlight.delete(request);
    const error = request.failure()?.errorText ?? "";
    if (ASKED_FOR.test(error) || this.#isForeign(request.url())) return;
    const why = `${request.method()} ${URL.parse(request.url())?.pathname}: ${error}`;
    if (!error.includes("ABORTED")) this.#broken ??= why;
    else if (request.resourceType() === "fetch" && !this.#answered.has(request)) this.#aborted ??= why;
  }

  #onResponse(response: Response): void {
    const { blueprint } = this.#state;
    const request = response.request();
    this.#answered.add(request);
    // A page need not read an answer's body, and until it does the request does not finish.
    if (request.resourceType() === "fetch") setTimeout(() => this.#inFlight.delete(request), QUIET_MS).unref();
    const [status, { pathname }] = [response.status(), new URL(response.url())];
    if (status < 400 || !blueprint || pathname === "/favicon.ico" || this.#isForeign(response.url())) return;
    const what = `${request.method()} ${pathname} answered ${status}`;
    if (ASSET_TYPES.includes(request.resourceType())) {
      this.faults.push({ code: "missing_asset", summary: `The page needs a file that is not there: ${what}.` });
      return;
    }
    const route = matchRoute(blueprint, request.method(), pathname)?.route;
    if (route ? declaredStatuses(route, blueprint).includes(status) : request.isNavigationRequest() && status < 500)
      return;
    this.faults.push({ code: "undeclared_status", summary: `${what}, which the blueprint does not declare.` });
  }
}

function isInFrame(request: Request): boolean {
  try {
    return request.frame().parentFrame() !== null;
  } catch {
    // The first request of a new tab has no frame yet.
    return false;
  }
}
