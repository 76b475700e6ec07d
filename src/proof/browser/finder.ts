import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import { stretch } from "../scenario/patience.ts";

type Root = Page | Locator;
export type Role = Parameters<Page["getByRole"]>[0];

/** Ways to find something, best first. */
export type Search = (root: Root) => Locator[];

const WAIT_MS = 6000;
const CLICKABLE: Role[] = ["button", "link", "tab", "menuitem", "option", "radio", "checkbox", "switch"];
const FIELDS = "input, textarea, select, [contenteditable], [role=checkbox], [role=switch], [role=radio]";
const ITEMS = "tr, li, article, section, fieldset, form, dialog, details, [role=row], [role=listitem], [role=group]";

export const visible = (locator: Locator): Locator => locator.filter({ visible: true });

const anyOf = (locators: Locator[]): Locator[] => (locators.length ? [locators.reduce((all, one) => all.or(one))] : []);

/** The name as whole words in any case, so that "Save" fits "Save changes" and not "Unsaved". */
const asWords = (name: string): RegExp =>
  new RegExp(`(^|\\W)${escapeRegExp(name.trim()).replace(/\s+/g, "\\s+")}($|\\W)`, "i");

/** Roles that people do not tell apart. */
const ALIKE: Role[][] = [
  ["button", "link"],
  ["dialog", "alertdialog"],
];
const kin = (role: string): Role[] => ALIKE.find((roles) => roles.includes(role as Role)) ?? [role as Role];

function named(root: Root, roles: readonly Role[], name: string): Locator[] {
  return [{ name, exact: true }, { name: asWords(name) }].flatMap((option) =>
    anyOf(roles.map((role) => root.getByRole(role, option))),
  );
}

export const byRole =
  (role: string, name?: string): Search =>
  (root) =>
    name === undefined
      ? anyOf((role === "dialog" ? kin(role) : [role as Role]).map((each) => root.getByRole(each)))
      : [...named(root, kin(role), name), root.getByRole(role as Role).filter({ hasText: asWords(name) })];

export const byText =
  (text: string): Search =>
  (root) => [root.getByText(new RegExp(wordEdges(text), "i"))];

/** Text in any case and spacing. A number at either end must be whole, so that "1 vote" does not fit "11 votes". */
export function wordEdges(text: string): string {
  const pattern = escapeRegExp(text.trim()).replace(/\s+/g, "\\s*");
  return `${/^\d/.test(pattern) ? "(?<!\\d)" : ""}${pattern}${/\d$/.test(pattern) ? "(?!\\d)" : ""}`;
}

export const byLabel =
  (label: string): Search =>
  (root) =>
    [root.getByLabel(label, { exact: true }), root.getByLabel(asWords(label)), root.getByPlaceholder(label)].map(
      (found) => found.and(("page" in root ? root.page() : root).locator(FIELDS)),
    );

export const clickable =
  (name: string, role?: string): Search =>
  (root) =>
    role
      ? byRole(role, name)(root)
      : [
          ...named(root, CLICKABLE, name),
          // What a control shows, where its accessible name says something else.
          ...anyOf(CLICKABLE.map((kind) => root.getByRole(kind).filter({ hasText: asWords(name) }))),
          root.getByText(name, { exact: true }),
        ];

export const anyNamed =
  (name: string): Search =>
  (root) => [...byLabel(name)(root), ...clickable(name)(root), root.getByLabel(name)];

async function firstFound(locators: readonly Locator[]): Promise<Locator | undefined> {
  for (const locator of locators.map(visible)) if ((await locator.count()) > 0) return locator;
  return undefined;
}

/** The nearest row, item or card around some text. */
export async function itemHolding(page: Page, text: string): Promise<Locator | undefined> {
  const anchors = [page.getByText(text, { exact: true }), ...byText(text)(page)];
  for (const anchor of anchors.map(visible)) {
    // Text in a row is preferred to the same text in, say, a notice that the row was added.
    const rows = visible(page.locator("tr, li, article, [role=row], [role=listitem]"));
    const holds = (items: Locator): Locator => items.filter({ has: anchor }).or(items.and(anchor));
    const innermost = (items: Locator): Locator => holds(items).filter({ hasNot: holds(items) });
    const item = await firstFound([innermost(rows)]);
    if (item) return item.first();
  }
  const anchor = (await firstFound(anchors))?.first();
  if (!anchor) return undefined;
  const card = anchor.locator("xpath=ancestor-or-self::*[.//button or .//a or .//input or .//select][1]");
  const section = page.locator(ITEMS).filter({ has: anchor }).last();
  return (await firstFound([card, section])) ?? anchor.locator("..");
}

/** All that the best fruitful search finds now. An open dialog is searched first, as it covers the rest. */
export async function findNow(page: Page, search: Search, within?: string): Promise<Locator | undefined> {
  if (within === undefined) {
    const dialog = await firstFound([page.locator("dialog:modal, [aria-modal=true]")]);
    return firstFound([...(dialog ? search(dialog) : []), ...search(page)]);
  }
  const item = await itemHolding(page, within);
  return item && firstFound(search(item));
}

/** Asks until there is an answer, or until a person would have given up. */
export async function eventually<Found>(look: () => Promise<Found | undefined | false>): Promise<Found | undefined> {
  const end = Date.now() + stretch(WAIT_MS);
  for (let round = 1; ; round++) {
    const isLast = Date.now() > end && round > 3;
    // A look fails when the page navigates under it. If that is not why, the last one says so.
    const found = await look().catch((error) => (isLast ? Promise.reject(error) : undefined));
    if (found !== undefined && found !== false) return found;
    if (isLast) return undefined;
    await sleep(Math.min(250, 25 * round));
  }
}

/** The open dialog, or else the page. A dialog comes last, where an outline would cut it off, and covers the rest. */
export const usablePart = (page: Page): Locator => page.locator("body, dialog:modal").last();
