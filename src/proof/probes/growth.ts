import type { Activity, PlatformCall } from "../../domain/activity.ts";
import type { Route } from "../../domain/blueprint.ts";
import { leavesOf } from "../../rules/probes/paging.ts";
import { copyMark } from "../../rules/probes/variants.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Playback } from "../scenario/playback.ts";
import { encodeBody, type FullResponse, type ResolvedRequest } from "../scenario/request.ts";
import { describeRequest } from "./alter.ts";
import { type Copier, findCopier } from "./copies.ts";
import { runCrons } from "./fault-jobs.ts";
import { borrowed, type Reading, readsAfter } from "./follow-ups.ts";
import { callsIn, didWrite, limitsMet, repeatableStarts } from "./observe.ts";
import { type Breach, breachOf, type Outcome, type ProbeContext, type ProbeKind, replay } from "./probe.ts";
import { isBounded, type Listing, unreachable } from "./reach.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";

type Measured = Reading & { calls: PlatformCall[] };
type Scene = { context: ProbeContext; playback: Playback; route: Route };

const FEW = 3;
/** Past D1's 100 bound values, a queue's batch of 100, and the 128 keys that an object reads or writes at once. */
const MANY = 130;
/** KV and R2 list a thousand keys at a time. A shorter page shows the same faults with fewer records. */
const PAGE_SIZE = 100;
/** Work in chunks takes a few more queries for more rows, which is no fault. */
const MORE_QUERIES = 5;
const AT_ONCE = 4;
/** The copies that find out what must differ have numbers from here on. */
const TRIAL_COPIES = 1100;
const LARGEST_BORROWED_BODY = 100_000;
const DAY_MS = 86_400_000;

async function measure(playback: Playback, reads: Map<Route, ResolvedRequest>): Promise<Map<Route, Measured>> {
  await playback.world.settle();
  await playback.world.activity();
  const answers = new Map<Route, Reading>();
  for (const [route, request] of reads) answers.set(route, { request, response: await playback.send(request) });
  const activity = await playback.world.activity();
  const callsOf = ({ path }: ResolvedRequest): PlatformCall[] =>
    activity.find((entry: Activity) => entry.path === path)?.calls ?? [];
  return new Map([...answers].map(([route, reading]) => [route, { ...reading, calls: callsOf(reading.request) }]));
}

/** Adds copies until there are `count`. Gives the first answer that is no success, as when a quota is reached. */
async function fill(
  copier: Copier,
  copies: Map<number, FullResponse>,
  count: number,
  atOnce: number,
): Promise<FullResponse | undefined> {
  while (copies.size < count) {
    const numbers = Array.from(
      { length: Math.min(atOnce, count - copies.size) },
      (_, index) => copies.size + index + 1,
    );
    const answers = await Promise.all(numbers.map(async (copy) => [copy, await copier(copy)] as const));
    for (const [copy, answer] of answers) if (isAccepted(answer)) copies.set(copy, answer);
    const refusal = answers.find(([, answer]) => !isAccepted(answer));
    if (refusal) return refusal[1];
  }
  return undefined;
}

type Naming = (copy: number, answer: FullResponse) => string;

/** What a list shows each copy by: its mark, or something that the app gave it, such as an id. */
function namingIn(list: string, copies: Map<number, FullResponse>): Naming | undefined {
  const given = leavesOf(copies.get(1)?.json).filter(
    ({ value }) => value.length >= 5 && !/^\d{4}-\d\d|^\d+$/.test(value),
  );
  const namings: Naming[] = [
    copyMark,
    ...given.map(
      ({ key }): Naming =>
        (_, { json }) =>
          leavesOf(json).find((leaf) => leaf.key === key)?.value ?? "",
    ),
  ];
  return namings.find((naming) => {
    const names = [...copies].slice(0, FEW).map(([copy, answer]) => naming(copy, answer));
    return new Set(names).size === FEW && names.every((name) => list.includes(name));
  });
}

function perRowCalls(few: Measured, many: Measured, count: number): Breach[] {
  const commonest =
    [...Map.groupBy(many.calls, ({ label }) => label).values()].sort((a, b) => b.length - a.length)[0] ?? [];
  const [call] = commonest;
  const more = commonest.length - few.calls.filter(({ label }) => label === call?.label).length;
  // Other stores have no joins, so there a call for each row of one page is the only way.
  const isFault = call?.kind === "d1" ? more >= MORE_QUERIES : call?.kind !== "object_storage" && more > PAGE_SIZE;
  const actual = `${commonest.length} calls of ${call?.label}, which is ${more} more than with ${FEW} records`;
  const expected = "as many calls as with a few records: production allows a request only so many";
  return isFault
    ? [
        {
          change: `with ${count} more records, it makes a call for each`,
          request: describeRequest(many.request),
          expected,
          actual,
        },
      ]
    : [];
}

/** The app's other writes and its crons, of which only a platform's limit can be put down to the amount of data. */
async function strain({ context, playback, route }: Scene, created: FullResponse, count: number): Promise<Breach[]> {
  const { world } = playback;
  const known = (await limitsMet(world)).length;
  const met = async (change: string, request?: string): Promise<Breach[]> => {
    await world.settle();
    const log = (await limitsMet(world)).slice(known, known + 1);
    return log.map((line) => ({
      change: `with ${count} more records, ${change}`,
      request,
      expected: "no limit of the platform's",
      actual: clip(line, 200),
      log,
    }));
  };
  const hashes = (other: Route): boolean =>
    repeatableStarts(context, other).some(({ activity }) => activity?.derivations.length);
  // A removal comes last, and that of a parent, whose path is shorter, after that of its children.
  const writes = context.routes
    .filter((other) => other !== route && other.method !== "GET" && !hashes(other))
    .sort((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE") || b.path.length - a.path.length);
  for (const other of writes) {
    const request = borrowed(context, playback, other, created);
    if (!request || isRead(request) || encodeBody(request.body).length > LARGEST_BORROWED_BODY) continue;
    await playback.send(request);
    const breaches = await met(`${other.id} breaks`, describeRequest(request));
    if (breaches.length > 0) return breaches;
  }
  if (!context.blueprint.triggers.some(({ kind }) => kind !== "queue")) return [];
  for (const days of [0, 1, 400]) {
    await world.advance(days * DAY_MS * (context.blueprint.triggers.some(({ kind }) => kind === "alarm") ? 0 : 1));
    await runCrons(world, context.blueprint);
  }
  return met("a cron breaks");
}

async function grow(scene: Scene, start: Sent, request: ResolvedRequest): Promise<Outcome> {
  const { context, playback, route } = scene;
  const created = await playback.send(request);
  const reads = readsAfter(context, playback, start, created);
  const found = await findCopier(playback, route, request, TRIAL_COPIES);
  // Records that each get a Durable Object of their own never meet.
  const isApart =
    found?.changes.every(({ store }) => store === "durableObjects") &&
    !route.path.includes(":") &&
    ![...reads.keys()].some(({ path }) => !path.includes(":"));
  const copies = new Map<number, FullResponse>();
  if (!found || isApart || (await fill(found.copier, copies, FEW, 1)))
    return { inapplicable: "repeating it adds to no list" };
  const few = await measure(playback, reads);
  await playback.world.hinder({ pageSize: PAGE_SIZE });
  // Only D1 takes overlapping writes without help from the app.
  const atOnce = found.changes.some(({ store }) => store === "kv") ? 1 : AT_ONCE;
  let stop = await fill(found.copier, copies, MANY, atOnce);
  let many = await measure(playback, reads);
  const namings = new Map([...few].map(([read, { response }]) => [read, namingIn(response.text, copies)]));
  const limits = [...many].flatMap(([read, { calls }]) =>
    namings.get(read) ? calls.map(({ limit = 0 }) => (isBounded(context, read, limit) ? 0 : limit)) : [],
  );
  if (!stop && Math.max(0, ...limits) >= MANY) {
    stop = await fill(found.copier, copies, Math.max(...limits) + 1, atOnce);
    many = await measure(playback, reads);
  }

  const change = `with ${copies.size} more records`;
  const breaches: Breach[] = [];
  const listings: Listing[] = [];
  if (stop?.status === 500)
    breaches.push(await breachOf(playback, { change, request, response: stop, expected: "one more, or a 4xx" }));
  for (const [read, now] of many) {
    const [then, naming] = [few.get(read), namings.get(read)];
    if (!then || !isAccepted(then.response)) continue;
    if (now.response.status >= 500)
      breaches.push(await breachOf(playback, { change, ...now, expected: `${then.response.status}, as with a few` }));
    else if (naming && isAccepted(now.response))
      listings.push({ ...now, route: read, names: [...copies].map(([copy, answer]) => naming(copy, answer)) });
    breaches.push(...perRowCalls(then, now, copies.size));
  }
  breaches.push(...(await unreachable(context, playback, listings)));
  if (breaches.length === 0) breaches.push(...(await strain(scene, created, copies.size)));
  return {
    breaches,
    held: `With ${copies.size} more records, ${many.size} read(s) answered, and ${listings.length} list(s) left out none unasked.`,
  };
}

/** Hashing a password for each copy would take too long. */
const mayAdd = (sent: Sent): boolean =>
  didWrite(sent) &&
  !isRead(sent.request) &&
  sent.activity?.derivations.length === 0 &&
  callsIn([sent.activity]).some(({ label }) => /\b(insert|replace)\b|\.put\(/i.test(label));

export const growth: ProbeKind = {
  name: "growth",
  rule: "As data grows, routes still answer, every record can be reached, and queries do not grow with the rows.",
  remedy:
    "Return every record or a way to the next page, and follow the cursor of KV's and R2's list(). Use a JOIN, or json_each(?) with one JSON array, in place of a query or a bound value for each row.",
  costly: true,
  derive: (context) =>
    context.routes.flatMap((route) => {
      const start = route.method === "DELETE" ? undefined : repeatableStarts(context, route).find(mayAdd);
      if (!start) return [];
      return [
        {
          subject: route.id,
          route: route.id,
          run: (underTest) =>
            replay(underTest, start, (playback, request) => grow({ context, playback, route }, start, request)),
        },
      ];
    }),
};
