// Finds the rest of a list from its first page, in whichever way the app offers it.
import type { Json } from "../../domain/scenario.ts";
import { isRecord } from "../scenario/templates.ts";
import type { Answer } from "./lost-work.ts";

export type Leaf = { key: string; value: string };

/** The strings and numbers of an answer that are in no list, the outermost first. */
export function leavesOf(json: Json | undefined): Leaf[] {
  const entries = isRecord(json) ? Object.entries(json) : [];
  return [
    ...entries.flatMap(([key, value]) =>
      typeof value === "string" || typeof value === "number" ? { key, value: String(value) } : [],
    ),
    ...entries.flatMap(([, value]) => leavesOf(value)),
  ];
}

export function longestList(json: Json | undefined): Json[] {
  if (Array.isArray(json)) return json;
  const lists = isRecord(json) ? Object.values(json).map(longestList) : [];
  return lists.toSorted((a, b) => b.length - a.length)[0] ?? [];
}

const BY_NUMBER = /^(page|p|page_?(no|number))$/i;
const BY_COUNT = /^(offset|skip|start)$/i;
const BY_SIZE = /^(limit|per_?page|page_?size|size|count)$/i;
const BY_CURSOR =
  /^(cursor|next|continuation|(page|next)_?token|(starting_?|ending_?)?(after|before|since|until|older)(_?id)?|from)$/i;

export const isPagingKey = (key: string): boolean =>
  [BY_NUMBER, BY_COUNT, BY_SIZE, BY_CURSOR].some((way) => way.test(key));

/** The words of a description that may be query keys which turn pages. */
export const pagingKeysIn = (text: string): string[] => [...new Set(text.match(/\w+/g) ?? [])].filter(isPagingKey);

export type Page = {
  answer: Answer;
  path: string /** From 1. */;
  number: number /** On all pages so far. */;
  rows: number;
};

/** Addresses that may hold the next page, by a name for the way that stays the same from page to page. */
export function nextPages({ answer, path, number, rows }: Page, keys: readonly string[]): Map<string, string> {
  const here = new URL(path, "http://app");
  const withKey = (key: string, value: string | number): string => {
    const url = new URL(here);
    url.searchParams.set(key, String(value));
    return url.pathname + url.search;
  };
  const headers = Object.entries(answer.headers).filter(([name]) => /next|cursor/.test(name));
  const told = [...leavesOf(answer.json), ...headers.map(([key, value]) => ({ key, value }))];
  const list = longestList(answer.json);
  const ends = (["last", "first"] as const).flatMap((end) =>
    leavesOf(list.at(end === "last" ? -1 : 0))
      .filter(({ key }) => /id$|_at$|At$|time|date|seq|cursor/i.test(key))
      .map(({ key, value }) => ({ key: `${end} ${key}`, value })),
  );
  const links = [
    ...told.filter(({ value }) => /^(\/|\?|https?:)/.test(value)).map(({ key, value }) => [key, value]),
    ["Link", /<([^>]*)>[^,]*rel="?next/.exec(answer.headers.link ?? "")?.[1]],
    ...[...answer.text.matchAll(/<a\b[^>]*href="([^"]*(?:\?|page)[^"]*)"[^>]*>([^<]*)/g)].map(
      ([, href = "", label = ""]) => [
        `the link ${label.trim() === String(number + 1) ? "to the next number" : label}`,
        href.replaceAll("&amp;", "&"),
      ],
    ),
  ].flatMap(([way = "", href]): [string, string][] => {
    const url = href ? URL.parse(href, here.href) : null;
    return url?.pathname.startsWith(here.pathname) ? [[way, url.pathname + url.search]] : [];
  });
  const byKeys = keys.flatMap((key): [string, string][] => {
    if (BY_SIZE.test(key)) return [[key, withKey(key, 1000)]];
    if (BY_COUNT.test(key)) return [[key, withKey(key, rows)]];
    if (!BY_NUMBER.test(key))
      return [...told, ...ends].map((leaf) => [`${key} from ${leaf.key}`, withKey(key, leaf.value)]);
    return [
      [key, withKey(key, number + 1)],
      [`${key} from 0`, withKey(key, number)],
    ];
  });
  return new Map([...links, ...byKeys]);
}

const NUMBER_WORDS: Record<string, number> = {
  three: 3,
  four: 4,
  five: 5,
  six: 6,
  seven: 7,
  eight: 8,
  nine: 9,
  ten: 10,
  twelve: 12,
  fifteen: 15,
  twenty: 20,
  thirty: 30,
  forty: 40,
  fifty: 50,
  hundred: 100,
  thousand: 1000,
};
const NUMBER = `(\\d[\\d,]*|${Object.keys(NUMBER_WORDS).join("|")})`;
const PICKS = "latest|newest|last|top|recent(?:ly)?|first|oldest|highest|best|most|next|nearest";
const UNITS =
  /^\W*(char|byte|[km]b|letter|word|second|minute|hour|day|week|month|year|per |a page|to a page|at a time|[{[])/i;
const BOUND = new RegExp(
  `\\b(?:${PICKS}|up to|only|max(?:imum)?(?: of)?|limit(?:ed to| of)?|capped at|keeps?)(?: the| a)? ${NUMBER}\\b|\\b${NUMBER} (?=(?:\\w+ ){0,2}(?:${PICKS})\\b)`,
  "gi",
);

/** The numbers with which a text bounds a list, as in "the 50 newest" or "top ten". A page's size is no bound. */
export function boundsIn(text: string): number[] {
  return [...text.matchAll(BOUND)].flatMap((match) => {
    const word = (match[1] ?? match[2] ?? "").toLowerCase();
    if (UNITS.test(text.slice(match.index + match[0].length))) return [];
    return NUMBER_WORDS[word] ?? Number(word.replaceAll(",", ""));
  });
}
