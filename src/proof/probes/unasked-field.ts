import type { Route } from "../../domain/blueprint.ts";
import { describeChange } from "../../rules/probes/changes.ts";
import { recordsAmong, shortfall, tallyOf } from "../../rules/probes/lost-work.ts";
import { type Extra, extrasFor, holding, idsIn, spellingsOf } from "../../rules/probes/unasked.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { isRecord } from "../../rules/scenario/templates.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { describeRequest, describeResponse, fieldsOf, isUpload } from "./alter.ts";
import { didWrite, type Effects, observe, repeatableStarts } from "./observe.ts";
import { ownersStarts } from "./outsider.ts";
import {
  BREACHES_SHOWN,
  type Breach,
  fork,
  type Outcome,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  schemeOf,
} from "./probe.ts";
import { bodyNodes, withBodySlot } from "./slots.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";
import { withNeighbours } from "./twin-playback.ts";

type Target = { context: ProbeContext; route: Route; start: Sent };
type Run = Effects & { request: ResolvedRequest; response: FullResponse };

const EXPECTED = "the field ignored, or refused with a 400";

/** Adds the extras to the body, and to the object that wraps it where there is one. */
function withExtras(request: ResolvedRequest, extras: readonly Extra[]): ResolvedRequest {
  const [only, ...others] = fieldsOf(request);
  const wrappers = only && others.length === 0 && isRecord(only[1]) && !isUpload(only[1]) ? [[], [only[0]]] : [[]];
  const additions = extras.flatMap(({ column, value }) =>
    spellingsOf(column).flatMap((name) => wrappers.map((keys) => ({ name, keys: [...keys, name], to: value }))),
  );
  return additions.reduce((next, place) => withBodySlot(next, place, place.to), request);
}

async function sendWatched(playback: Playback, request: ResolvedRequest): Promise<Run> {
  const look = await observe(playback.world);
  const response = await playback.send(request);
  return { request, response, ...(await look()) };
}

/** What shows that the app went by one of these extras. */
function influence({ route }: Target, plain: Run, run: Run, extras: readonly Extra[]): string | undefined {
  const { status } = run.response;
  const [stored] = extras.flatMap((extra) =>
    holding(plain.changes, extra).length > 0 ? [] : holding(run.changes, extra),
  );
  if (stored) return `${status}, and ${describeChange(stored)}`;
  if (status === 404 || status === 500)
    return `${describeResponse(run.response)}, where the request without it gets ${plain.response.status}`;
  const done = ({ changes }: Run) => tallyOf(recordsAmong(changes, route.path));
  const missing = isAccepted(run.response)
    ? shortfall(done(plain), done(run)).filter((effect) => !done(run).has(effect))
    : [];
  return missing.length > 0
    ? `${status}, but the write went elsewhere: there was not ${missing.join("; ")}`
    : undefined;
}

/** An id that is refused when it is made up may be taken when it is a real one of somebody else's. */
async function withRealIds(
  underTest: ProbedApp,
  { context, route }: Target,
  places: readonly string[],
  extras: readonly Extra[],
): Promise<Breach[]> {
  const [usable] = schemeOf(context, route)?.secret ? [] : ownersStarts(context, route);
  if (!usable) return [];
  const intrude = (sent: readonly Extra[]): Promise<Outcome> =>
    withNeighbours(underTest, usable.transcript, usable.start, async ({ playback, owners, twins }) => {
      // The owner's own request shows which records are the owner's.
      const theirs = (await sendWatched(playback, owners)).changes.filter(({ place }) => places.includes(place));
      const ids = idsIn(theirs, extras);
      if (!twins || ids.length === 0) return { inapplicable: "there is no second account" };
      const { request, response, changes } = await sendWatched(playback, withExtras(twins, idsIn(theirs, sent)));
      const isTheirs = changes.filter(
        ({ place, key, action }) =>
          action !== "added" && theirs.some((item) => item.place === place && item.key === key),
      );
      const [harm] = [...isTheirs, ...ids.flatMap((id) => holding(changes, id))];
      const change = "an added field holds an id of another account's";
      const breaches = harm
        ? [
            {
              change,
              request: describeRequest(request),
              expected: EXPECTED,
              actual: `${response.status}, and ${describeChange(harm)}`,
            },
          ]
        : [];
      return { breaches, held: "" };
    });
  const breachesOf = (outcome: Outcome): Breach[] => ("breaches" in outcome ? outcome.breaches : []);
  const found = breachesOf(await intrude(extras));
  // What happens without the extras too is something that the two accounts share.
  return found.length > 0 && breachesOf(await intrude([])).length === 0 ? found : [];
}

async function addFields(underTest: ProbedApp, target: Target, asked: readonly string[]): Promise<Outcome> {
  const { route, start } = target;
  const runWith = (extras: readonly Extra[]): Promise<Run> =>
    fork(underTest, start, (playback, request) => sendWatched(playback, withExtras(request, extras)));
  const plain = await runWith([]);
  const extras = extrasFor(plain.changes, route.path, asked);
  if (extras.length === 0) return { inapplicable: "it writes no column that its body does not name" };
  const outcome = {
    scenario: start.scenario,
    breaches: [],
    held: `It went by none of ${extras.length} field(s) that it did not ask for.`,
  };
  const together = await runWith(extras);
  if (isAccepted(together.response) && !influence(target, plain, together, extras)) return outcome;

  const breaches: Breach[] = [];
  const refused: Extra[] = [];
  for (const extra of extras) {
    const run = await runWith([extra]);
    const actual = influence(target, plain, run, [extra]);
    const change = `the body also has ${extra.column}: ${clip(JSON.stringify(extra.value), 60)}`;
    if (actual) breaches.push({ change, request: describeRequest(run.request), expected: EXPECTED, actual });
    else if (!isAccepted(run.response)) refused.push(extra);
    if (breaches.length >= BREACHES_SHOWN) break;
  }
  if (breaches.length > 0 || refused.length === 0) return { ...outcome, breaches };
  return {
    ...outcome,
    breaches: await withRealIds(
      underTest,
      target,
      plain.changes.map(({ place }) => place),
      refused,
    ),
  };
}

export const unaskedField: ProbeKind = {
  name: "unasked_field",
  rule: "Fields that a route did not ask for, such as an id, an owner or a role, change nothing.",
  remedy:
    "Read the declared fields one by one, and never spread or loop over the body. Take ids from the path, and the owner from auth.",
  costly: true,
  derive: (context) =>
    context.routes.flatMap((route) => {
      // A route that declares no body can still read one.
      const starts = repeatableStarts(context, route).filter(
        ({ request }) => !isRead(request) && (route.body ? fieldsOf(request).length > 0 : request.body.kind === "none"),
      );
      const start = starts.find(didWrite);
      if (!start || route.body?.kind === "raw" || (!route.body && route.method === "DELETE")) return [];
      const declared = (route.body?.fields ?? []).map(({ name }) => name.split(".").at(-1) ?? name);
      // An older blueprint cannot declare what lies inside an object, so there the scenarios speak for it.
      const nested = starts
        .flatMap(({ request }) => bodyNodes(request, route))
        .flatMap(({ keys = [] }) => (keys.length > 1 || declared.length === 0 ? keys : []));
      const asked = [...declared, ...nested, ...fieldsOf(start.request).map(([name]) => name)];
      return [
        {
          subject: route.id,
          route: route.id,
          run: (underTest) => addFields(underTest, { context, route, start }, asked),
        },
      ];
    }),
};
