// Compares what a request or job did with one call failing to what it does undisturbed.
import type { Activity, InjectedFault, PlatformCall } from "../../domain/activity.ts";
import type { Json } from "../../domain/scenario.ts";
import { isRecord } from "../scenario/templates.ts";
import { standingOf, TROUBLE, tellingColumns } from "./bookkeeping.ts";
import { type Change, placeName } from "./changes.ts";

/** How much of each effect there was, by words that hold no id and no time, so that two runs can be compared. */
export type Tally = Map<string, number>;

export type Answer = { status: number; text: string; json: Json | undefined; headers: Record<string, string> };

const STATE = /^(status|state|stage|phase)$/i;
/** A larger number is a time. */
const LARGEST_AMOUNT = 1e9;
/** A loop's later rounds show nothing that its second does not. */
const REPEATS_FAILED = 2;
const FAULTS_PER_KIND = 12;

function effectsOf(change: Change): [string, number][] {
  const { action, fields, before } = change;
  const place = placeName(change);
  if (action === "removed") return [[`a removal from ${place}`, 1]];
  const states = change.columns.filter((name) => STATE.test(name)).map((name) => `${name} "${fields[name]}"`);
  const columns = action === "added" ? [] : tellingColumns(change);
  const amountOf = (name: string): number => {
    const [from, to] = [before[name], fields[name]].map((value) => (Array.isArray(value) ? value.length : value));
    const isAmount = typeof from === "number" && typeof to === "number" && Math.abs(to) < LARGEST_AMOUNT;
    return isAmount ? Math.abs(to - from) : 1;
  };
  return [
    ...(action === "added" ? [`a new entry in ${place}`] : []).map((text): [string, number] => [text, 1]),
    ...states.map((state): [string, number] => [`${state} in ${place}`, 1]),
    ...columns.map((name): [string, number] => [`a change of ${name} in ${place}`, amountOf(name)]),
  ];
}

export function tallyOf(changes: readonly Change[], calls: readonly PlatformCall[] = []): Tally {
  const tally: Tally = new Map();
  const made = calls.filter(({ failed }) => !failed).map(({ label }): [string, number] => [`the call ${label}`, 1]);
  for (const [effect, amount] of [...changes.flatMap(effectsOf), ...made]) {
    tally.set(effect, (tally.get(effect) ?? 0) + amount);
  }
  return tally;
}

export const shortfall = (owed: Tally, done: Tally): string[] =>
  [...owed].filter(([effect, amount]) => (done.get(effect) ?? 0) < amount).map(([effect]) => effect);

export const recordsAmong = (changes: readonly Change[], path: string): Change[] =>
  changes.filter((change) => standingOf(change, path) === "record");

/** The changes that a success stands for. */
export function promisedChanges(changes: readonly Change[], path: string, isRead: boolean): Change[] {
  const adds = ({ place }: Change): boolean =>
    changes.some((other) => other.place === place && other.action === "added");
  return changes.filter((change) => {
    const standing = standingOf(change, path);
    if (standing === "bookkeeping" || (standing === "pass" && change.action === "changed")) return false;
    // Clearing away what has been replaced may be left undone.
    if (change.action === "removed") return !adds(change) || (standing === "record" && change.store !== "r2");
    // A read that counts its visitors or fills a cache promises neither.
    return !isRead;
  });
}

/** Calls that carry work out of the app. A message counts by what its consumer did, where that has run. */
export function handovers(activities: readonly Activity[]): PlatformCall[] {
  const consumed = activities.some(({ kind }) => kind === "queue");
  return activities
    .flatMap(({ calls }) => calls)
    .filter(({ kind, writes }) => writes && (kind === "outbound" || (kind === "queue" && !consumed)));
}

export type Injection = { fault: InjectedFault; call: PlatformCall; earlier: PlatformCall[] };

/** One fault for each call that this kind of invocation made, and two for an outbound one. */
export function injectionsFor(activities: readonly Activity[], during: Activity["kind"]): Injection[] {
  const calls = activities.filter(({ kind }) => kind === during).flatMap((activity) => activity.calls);
  const all = calls.flatMap((call, index): Injection[] => {
    const earlier = calls.slice(0, index);
    const nth = earlier.filter(({ label }) => label === call.label).length;
    if (nth >= REPEATS_FAILED || (call.kind === "object_storage" && !call.writes)) return [];
    const ways: InjectedFault["how"][] = call.kind === "outbound" ? ["throws", "answers_503"] : ["throws"];
    return ways.map((how) => ({ fault: { during, label: call.label, nth, how }, call, earlier }));
  });
  return all.toSorted((a, b) => Number(b.call.writes) - Number(a.call.writes)).slice(0, FAULTS_PER_KIND);
}

/** Two D1 writes in a row could have been one batch. Making sure that a row exists is no half of anything. */
export function couldBeBatched({ call, earlier }: Injection): boolean {
  const last = earlier.findLast(({ kind, writes }) => writes || kind !== "d1");
  return call.kind === "d1" && call.writes && last?.kind === "d1" && !/or ignore|do nothing/i.test(last.label);
}

function outline(value: Json | undefined, leaf: (value: Json | undefined) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => outline(item, leaf));
  return isRecord(value) ? Object.entries(value).map(([key, item]) => [key, outline(item, leaf)]) : leaf(value);
}

/** What an answer shows, less the ids and times that differ from run to run. */
export function shapeOf({ status, json, text }: Answer): string {
  const isEmpty = (value: Json | undefined): boolean => typeof value !== "boolean" && !value;
  return JSON.stringify([status, json === undefined ? text.match(/<[a-z]|\n/g)?.length : outline(json, isEmpty)]);
}

const flagsIn = ({ json }: Answer): string[] =>
  isRecord(json)
    ? Object.entries(json).flatMap(([key, value]) => (typeof value === "boolean" ? `${key}${value}` : []))
    : [];

/** Whether an answer with a status of success still tells its reader that something went wrong. */
export function ownsUp(answer: Answer, sound: Answer): boolean {
  const alarms = ({ text, headers }: Answer): number => `${text} ${headers.location}`.split(TROUBLE).length;
  const flags = flagsIn(sound);
  const isFlagged = flagsIn(answer).some(
    (flag) =>
      !flags.includes(flag) &&
      /^(ok|success|sent|saved|stored|queued|delivered|\w+Sent)false$|^(partial|stale|degraded)true$/.test(flag),
  );
  return alarms(answer) > alarms(sound) || isFlagged;
}

/** The app has put down that the work failed or still waits, in a way that it does not when all goes well. */
export const notedTrouble = (sound: Tally, done: Tally): boolean =>
  [...done.keys()].some(
    (effect) => !sound.has(effect) && (TROUBLE.test(effect) || /"(pending|retry\w*|dead)"/.test(effect)),
  );
