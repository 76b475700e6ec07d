import type { Blueprint } from "../../domain/blueprint.ts";
import type { Exchange } from "../../domain/proof.ts";
import { matchRoute } from "../../rules/blueprint/routes.ts";
import { describeBody } from "./request.ts";
import type { Overheard, Traffic } from "./state.ts";

const BODY_LENGTH = 1000;
const USUALLY_KEPT = 5;
const MOST_KEPT = 12;

/** The places, in a step's traffic, of the first and last request that got each kind of answer: a limit shows there. */
function tellingPlaces(traffic: readonly Traffic[]): number[] {
  const kindOf = ({ request, response }: Traffic): string => `${request.route} ${response.status}`;
  const kinds = [...Map.groupBy(traffic.keys(), (index) => kindOf(traffic[index] as Traffic)).values()];
  const ends = new Set([
    ...kinds.flatMap((places) => places.slice(0, 1)),
    ...kinds.flatMap((places) => places.slice(-1)),
  ]);
  const kept = Math.min(MOST_KEPT, Math.max(USUALLY_KEPT, ends.size));
  return [...new Set([...ends, ...traffic.keys()])].slice(0, kept);
}

function toExchange({ step, request, response }: Traffic, place: Exchange["place"]): Exchange {
  const { method, path, headers, route } = request;
  const body = describeBody({ kind: "raw", bytes: response.bytes }, BODY_LENGTH);
  return {
    step,
    route,
    place,
    request: { method, path, headers, body: describeBody(request.body, BODY_LENGTH) },
    response: { status: response.status, headers: response.headers, body },
  };
}

/** What is kept of a scenario's traffic as evidence. */
export const exchangesOf = (all: readonly Traffic[]): Exchange[] =>
  [...Map.groupBy(all, ({ step }) => step).values()].flatMap((traffic) => {
    const telling = tellingPlaces(traffic);
    return traffic.flatMap((each, index) =>
      telling.includes(index) ? toExchange(each, { nth: index + 1, of: traffic.length }) : [],
    );
  });

/** What pages asked of the app's routes. A page's own files prove nothing, and nor do the headers that any browser sends. */
export const pageTraffic = (overheard: readonly Overheard[], blueprint: Blueprint): Traffic[] =>
  overheard.flatMap(({ step, actor, method, path, bytes, response, ...heard }): Traffic[] => {
    const route = matchRoute(blueprint, method, path)?.route.id;
    const own = Object.entries(heard.headers).filter(([name]) => !/^(sec-|accept|proxy-|user-agent$|host$)/.test(name));
    const request = { actor, method, path, headers: Object.fromEntries(own), body: { kind: "raw" as const, bytes } };
    return route ? [{ step, request: { ...request, route }, response }] : [];
  });
