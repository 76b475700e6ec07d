import { queryOf, withQuery } from "./alter.ts";
import { breachOf, type Outcome, type Probe, type ProbedApp, type ProbeKind, replay, startsOf } from "./probe.ts";
import { isRead, type Sent } from "./transcript.ts";

const WORD = /^[\p{L}\d ]{3,}$/u;

/** The query's keys whose value the answer shows, as a search's does. */
const searchesIn = ({ request, response }: Sent): [string, string][] =>
  [...queryOf(request)].filter(
    ([, value]) => isRead(request) && WORD.test(value) && response.text.toLowerCase().includes(value.toLowerCase()),
  );

/** Puts a wildcard in place of the word's second letter. A sign with no meaning to LIKE shows what should come of it. */
function search(underTest: ProbedApp, start: Sent, key: string, word: string): Promise<Outcome> {
  return replay(underTest, start, async (playback, plain) => {
    const ask = async (sign: string) => {
      const request = withQuery(plain, key, word.slice(0, 1) + sign + word.slice(2));
      const response = await playback.send(request);
      return { request, response, finds: response.text.toLowerCase().split(word.toLowerCase()).length };
    };
    const control = await ask("~");
    for (const sign of ["_", "%"]) {
      const { finds, ...exchange } = await ask(sign);
      if (finds <= control.finds) continue;
      const expected = `no match, as with ~ in its place: no record has ${sign} there`;
      return { breaches: [await breachOf(playback, { change: `${sign} in ${key}`, ...exchange, expected })], held: "" };
    }
    return { breaches: [], held: "% and _ matched only themselves." };
  });
}

export const wildcard: ProbeKind = {
  name: "wildcard",
  rule: "In a search, % and _ stand for themselves.",
  remedy: "Search with instr(lower(column), lower(?)), or escape them and add ESCAPE to the LIKE.",
  derive: (context) =>
    context.routes.flatMap((route): Probe[] => {
      const searches = startsOf(context, route).flatMap((start) =>
        searchesIn(start).map(([key, word]) => ({ start, key, word })),
      );
      return [...new Map(searches.toReversed().map((each) => [each.key, each])).values()].map(
        ({ start, key, word }) => ({
          subject: `${route.id}-${key}`,
          route: route.id,
          run: (underTest) => search(underTest, start, key, word),
        }),
      );
    }),
};
