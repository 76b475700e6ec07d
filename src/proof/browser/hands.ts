import { buffer } from "node:stream/consumers";
import type { Locator } from "playwright-core";
import type { ActionOf, Json, Sight } from "../../domain/scenario.ts";
import { findMismatch, type Mismatch, show } from "../../rules/scenario/matchers.ts";
import { asText, fillValue, type Scope } from "../../rules/scenario/templates.ts";
import { bodyMismatch, extract } from "../scenario/expectations.ts";
import { mismatchFailure, ScenarioFailed } from "../scenario/failure.ts";
import { resolveFile, resolvePath } from "../scenario/request.ts";
import { anyNamed, byLabel, byRole, clickable, eventually, findNow, type Search, visible } from "./finder.ts";
import { isShown, visibleText } from "./sights.ts";
import type { Tab } from "./tab.ts";

const LARGE_FILE_BYTES = 500_000;

const DISMISSING = /^\W*(cancel|no|keep|close|back|not now|never ?mind)\b/i;

const ACTIVATING = /^(Enter|Space| )$/;
/** A page holds its buttons for a moment against a double click. A click waits for that to pass, and so must a key. */
const IS_HELD = `(({ activeElement: focused }) =>
  [focused, focused?.matches("input") && focused.form?.querySelector("button:not([type=button]), [type=submit]")]
    .some((control) => control?.ariaDisabled === "true"))(document)`;

const notFound = (expected: string): ScenarioFailed =>
  new ScenarioFailed({ code: "not_on_page", summary: `Expected ${expected}.`, expected });

async function untilMatched(mismatch: () => Promise<Mismatch | undefined>): Promise<void> {
  const last = (await eventually(async () => !(await mismatch()))) ? undefined : await mismatch();
  if (last) throw mismatchFailure(last);
}

/** Performs a browser step's actions in one tab, as a person would. */
export class Hands {
  readonly #tab: Tab;
  readonly #scope: Scope;

  constructor(tab: Tab, scope: Scope) {
    this.#tab = tab;
    this.#scope = scope;
  }

  async click({ click, role, double, in: within }: ActionOf<"click">): Promise<void> {
    const control = await this.find((name) => clickable(name, role), click, within);
    await (double ? control.dblclick() : control.click());
  }

  async press({ press, on, in: within }: ActionOf<"press">): Promise<void> {
    const { page } = this.#tab;
    const control = on === undefined ? undefined : await this.find(anyNamed, on, within);
    await control?.focus();
    if (ACTIVATING.test(press)) await eventually(async () => !(await page.evaluate<boolean>(IS_HELD)));
    await (control ?? page.keyboard).press(press);
  }

  async capture({ from, re, in: within }: ActionOf<"save">): Promise<string> {
    const value = await eventually(async () => {
      const text = await this.#read(from, within);
      return (re === undefined ? text.trim() : extract(text, re, this.#scope)) || undefined;
    });
    if (value === undefined) throw notFound(`a value to save in ${from}${re ? ` that fits ${re}` : ""}`);
    return value;
  }

  #text(value: Json): string {
    return asText(fillValue(value, this.#scope));
  }

  async find(search: (name: string) => Search, label: string, within?: string): Promise<Locator> {
    const [name, place] = [this.#text(label), within && this.#text(within)];
    const found = await eventually(() => findNow(this.#tab.page, search(name), place));
    if (!found) throw notFound(`a control named "${name}"${place ? ` in the row or item with "${place}"` : ""}`);
    // "Sign up" is often both a link to a form and the button that sends it.
    const submit = found.and(this.#tab.page.locator("form button, form [type=submit]"));
    return ((await submit.count()) > 0 ? submit : found).first();
  }

  async goto(target: string): Promise<void> {
    const url = this.#scope.origin + resolvePath(target, this.#scope);
    await this.#tab.page.goto(url).catch((error) => this.#tab.leftFor ?? Promise.reject(error));
  }

  async #read(source: string, within?: string): Promise<string> {
    const { page, leftFor } = this.#tab;
    const label = source.slice(source.indexOf(":") + 1);
    if (source === "url") return leftFor ?? page.url();
    if (source === "clipboard") return page.evaluate<string>("navigator.clipboard.readText()");
    if (source === "text") return visibleText(page, within && this.#text(within));
    if (source.startsWith("field:")) return (await this.find(byLabel, label, within)).inputValue();
    const href = await (await this.find((name) => byRole("link", name), label, within)).getAttribute("href");
    return href === null ? "" : new URL(href, page.url()).href;
  }

  /** An address of the app may be expected in full, or from its path on. */
  async expect(source: "url" | "clipboard", expected: Json): Promise<void> {
    await untilMatched(async () => {
      const actual = await this.#read(source);
      const isFull = source === "clipboard" || (typeof expected === "string" && !this.#text(expected).startsWith("/"));
      return findMismatch(expected, isFull ? actual : actual.replace(this.#scope.origin, ""), this.#scope, source);
    });
  }

  async expectStorage({ storage, area = "local" }: ActionOf<"storage">): Promise<void> {
    const read = () => this.#tab.page.evaluate<Json>(`({ ...${area}Storage })`);
    await untilMatched(async () => findMismatch(storage, await read(), this.#scope, `${area}Storage`));
  }

  /** Null removes a key, or in place of the keys clears them all. */
  async setStorage({ setStorage, area = "local" }: ActionOf<"setStorage">): Promise<void> {
    const call = (method: string, ...parts: Json[]): string =>
      `${area}Storage.${method}(...${JSON.stringify(parts.map((part) => this.#text(part)))})`;
    const calls = Object.entries(setStorage ?? {}).map(([key, value]) =>
      value === null ? call("removeItem", key) : call("setItem", key, value),
    );
    await this.#tab.page.evaluate(setStorage ? calls.join(";") : call("clear"));
  }

  async look(spec: string | Sight, within: string | undefined, isWanted: boolean): Promise<void> {
    const { value, ...rest } = {
      ...(within ? { in: within } : {}),
      ...(typeof spec === "string" ? { text: spec } : spec),
    };
    const texts = Object.entries(rest).map(([key, item]) => {
      if (Array.isArray(item)) return [key, item.map((text) => this.#text(text))];
      return [key, typeof item === "string" ? this.#text(item) : item];
    });
    const sight: Sight = { ...Object.fromEntries(texts), ...(value === undefined ? {} : { value }) };
    if (await eventually(async () => (await isShown(this.#tab.page, sight, this.#scope)) === isWanted)) return;
    throw notFound(`${isWanted ? "to see" : "not to see"} ${show(fillValue(sight as Json, this.#scope))}`);
  }

  async fill(action: ActionOf<"fill">): Promise<void> {
    const field = await this.find(byLabel, action.fill, action.in);
    const text = this.#text(action.with);
    // Date fields take their own cut of an ISO time.
    const length = { date: 10, "datetime-local": 16 }[(await field.getAttribute("type")) ?? ""];
    await field.fill(text.slice(0, length));
  }

  async select(action: ActionOf<"select">): Promise<void> {
    const choice = this.#text(action.with);
    const menuOrRadio =
      (label: string): Search =>
      (root) => [...byLabel(label)(root), ...byRole("radio", choice)(root)];
    const field = await this.find(menuOrRadio, action.select, action.in);
    if ((await field.getAttribute("type")) === "radio") return field.check();
    const labels = (await field.locator("option").allTextContents()).map((label) => label.trim());
    const loose = labels.find((label) => label.toLowerCase() === choice.toLowerCase());
    await field.selectOption(loose === undefined ? choice : { label: loose });
  }

  /** A file field is often hidden behind its label or a drop zone. */
  async upload(action: ActionOf<"upload">): Promise<void> {
    const { page } = this.#tab;
    const label = this.#text(action.upload);
    const fields = page.locator("input[type=file]");
    const field = await eventually(async () => {
      for (const found of [page.getByLabel(label).and(fields), fields]) if ((await found.count()) === 1) return found;
      return undefined;
    });
    if (!field) throw notFound(`one file field named "${label}"`);
    const { filename, type, bytes } = resolveFile(action.file, this.#scope);
    const inMemory = { name: filename, mimeType: type, buffer: Buffer.from(bytes) };
    // Playwright decodes a buffer inside the page, which takes many seconds for a large one.
    await field.setInputFiles(bytes.length > LARGE_FILE_BYTES ? this.#tab.putOnDisk(filename, bytes) : inMemory);
  }

  async download({ download, expect, in: within }: ActionOf<"download">): Promise<void> {
    const control = await this.find(clickable, download, within);
    const [file] = await Promise.all([this.#tab.page.waitForEvent("download"), control.click()]);
    const bytes = await buffer(await file.createReadStream());
    const { body, ...rest } = expect;
    const actual = { filename: file.suggestedFilename(), text: bytes.toString() };
    const mismatch =
      findMismatch(rest as Json, actual, this.#scope, "download") ??
      (body === undefined ? undefined : bodyMismatch(body, bytes, this.#scope));
    if (mismatch) throw mismatchFailure(mismatch);
  }

  /** The page may ask with the browser's own dialog or with one of its own. */
  async confirming(answer: "accept" | "dismiss" | undefined, act: () => Promise<unknown>): Promise<void> {
    const tab = this.#tab;
    const before = tab.confirmations;
    tab.answer = answer ?? "accept";
    await act();
    if (!answer) return;
    const buttons = visible(tab.page.getByRole("dialog").or(tab.page.getByRole("alertdialog")).getByRole("button"));
    const button = buttons.filter(answer === "dismiss" ? { hasText: DISMISSING } : { hasNotText: DISMISSING }).last();
    if (!(await eventually(async () => tab.confirmations > before || (await button.count()) > 0))) {
      throw notFound("to be asked to confirm, by confirm() or a dialog with buttons");
    }
    if (tab.confirmations === before) await button.click();
  }
}
