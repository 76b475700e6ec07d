import type { Route } from "../../domain/blueprint.ts";
import {
  boundsIn,
  isPagingKey,
  leavesOf,
  longestList,
  nextPages,
  type Page,
  pagingKeysIn,
} from "../../rules/probes/paging.ts";
import type { Playback } from "../scenario/playback.ts";
import { describeRequest, queryOf } from "./alter.ts";
import type { Reading } from "./follow-ups.ts";
import { intentOf } from "./observe.ts";
import { type Breach, type ProbeContext, startsOf } from "./probe.ts";
import { isAccepted } from "./transcript.ts";

/** A read that lists the copies. `names` holds, for each copy, a text that shows it. */
export type Listing = Reading & { route: Route; names: readonly string[] };

/** A list may hold this many records besides the numbered copies. */
const OTHER_RECORDS = 12;

const shownIn = (names: readonly string[], text: string): string[] => names.filter((name) => text.includes(name));

function pagingKeysOf(context: ProbeContext, { route, response }: Listing): string[] {
  const sent = startsOf(context, route).flatMap(({ request }) => [...queryOf(request).keys()]);
  const offered = leavesOf(response.json).map(({ key }) => key.replace(/^next_?(?=.)/, "").toLowerCase());
  return [...new Set([...sent, ...offered, ...pagingKeysIn(intentOf(context, route))])].filter(isPagingKey);
}

/** Follows each way of turning the page for as long as it shows new records. */
async function reachable(context: ProbeContext, playback: Playback, listing: Listing): Promise<Set<string>> {
  const { request, response, names } = listing;
  const keys = pagingKeysOf(context, listing);
  const rowsIn = ({ json, text }: Page["answer"]): number => longestList(json).length || shownIn(names, text).length;
  const first: Page = { answer: response, path: request.path, number: 1, rows: rowsIn(response) };
  const reached = new Set(shownIn(names, response.text));
  for (const way of nextPages(first, keys).keys()) {
    const seen = new Set([response.text]);
    for (let page = first; reached.size < names.length && page.number <= names.length; ) {
      const path = nextPages(page, keys).get(way);
      const answer = path === undefined ? undefined : await playback.send({ ...request, path });
      if (!path || !answer || !isAccepted(answer) || seen.has(answer.text) || rowsIn(answer) === 0) break;
      seen.add(answer.text);
      for (const name of shownIn(names, answer.text)) reached.add(name);
      page = { answer, path, number: page.number + 1, rows: page.rows + rowsIn(answer) };
    }
  }
  return reached;
}

export function isBounded(context: ProbeContext, route: Route, rows: number): boolean {
  const pages = context.blueprint.pages.filter((page) => page.route === route.id).map(({ does }) => does);
  const text = [context.spec.vision.text, intentOf(context, route), ...pages].join("\n");
  return boundsIn(text).some((bound) => bound >= rows && bound <= rows + OTHER_RECORDS);
}

/** The lists that leave records out, with no bound that asks for it. */
export async function unreachable(
  context: ProbeContext,
  playback: Playback,
  listings: readonly Listing[],
): Promise<Breach[]> {
  const short: { listing: Listing; count: number }[] = [];
  for (const listing of listings) {
    const { size } = await reachable(context, playback, listing);
    if (size < listing.names.length) short.push({ listing, count: size });
  }
  const isWholeElsewhere = short.length < listings.length;
  return short.flatMap(({ listing: { route, request, response, names }, count }): Breach[] => {
    const turnsPages = startsOf(context, route).some((sent) =>
      [...queryOf(sent.request).keys()].some((key) => isPagingKey(key) && key !== "limit"),
    );
    const isDigest =
      !/\b(all|every)\b/i.test(route.does) &&
      (response.json === undefined || /recent|latest|\btop\b/i.test(route.does));
    if ((!turnsPages && isBounded(context, route, count)) || (isWholeElsewhere && isDigest)) return [];
    return [
      {
        change: `with ${names.length} more records, a list leaves some out`,
        request: describeRequest(request),
        expected: "every record, in one answer or by turning pages in the way that the blueprint describes",
        actual: `${count} of them could be reached`,
      },
    ];
  });
}
