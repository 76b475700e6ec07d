// Makes many records from one request, by finding out what has to differ between them.
import type { Route } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/scenario.ts";
import { standingOf } from "../../rules/probes/bookkeeping.ts";
import type { Change } from "../../rules/probes/changes.ts";
import { copyMark, valueOfCopy } from "../../rules/probes/variants.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { isUpload, withHeaders } from "./alter.ts";
import { observe } from "./observe.ts";
import { type Slot, slotsOf, withSlot } from "./slots.ts";
import { isAccepted } from "./transcript.ts";

type Variation = (request: ResolvedRequest, copy: number) => ResolvedRequest;

/** Sends the copy with this number. */
export type Copier = (copy: number) => Promise<FullResponse>;

const RATE_WINDOW_MS = 61_000;
const ID_HEADER = /id$|idempotency|delivery|nonce/;

/** The ways to make a request differ, the likeliest to be accepted first. Each changes every free text. */
function variationsOf(request: ResolvedRequest, route: Route): Variation[][] {
  const vary =
    (slot: Slot): Variation =>
    (next, copy) => {
      const { value } = slot;
      return withSlot(
        next,
        route,
        slot,
        isUpload(value) ? { ...value, filename: copyMark(copy) + value.filename } : valueOfCopy(value as Json, copy),
      );
    };
  const all = slotsOf(request, route);
  const slots = [
    ...all.filter((slot) => slot.in === "body"),
    ...(route.method === "PUT" ? all.filter((slot) => slot.in === "path").slice(-1) : []),
  ];
  const isFree = ({ field }: Slot): boolean => field?.type === "text" || field?.type === "file";
  const texts = slots.filter(isFree).map(vary);
  const dates = slots.filter(({ value }) => /^\d{4}-\d\d-\d\d/.test(String(value))).map(vary);
  const headers = Object.entries(request.headers)
    .filter(([name]) => ID_HEADER.test(name))
    .map(
      ([name, value]): Variation =>
        (next, copy) =>
          withHeaders(next, { [name]: String(valueOfCopy(value, copy)) }),
    );
  const others = [...headers, ...slots.filter((slot) => !isFree(slot)).map(vary)];
  const asStranger: Variation = (next) => withHeaders(next, { cookie: undefined });
  const choices = [[], dates, ...others.map((one) => [one]), others, [asStranger]];
  return choices.filter((choice, index) => index === 0 || choice.length > 0).map((choice) => [...texts, ...choice]);
}

function grows(change: Change, all: readonly Change[], path: string): boolean {
  if (all.some((other) => other.action === "removed" && other.place === change.place)) return false;
  const { action, columns, fields, before } = change;
  const isLonger = (name: string): boolean => [fields[name]].flat().length > [before[name]].flat().length;
  return standingOf(change, path) === "record" && (action === "added" || columns.some(isLonger));
}

/** Tries copies from the number `first` on. Gives undefined when no way of repeating the request adds a record. */
export async function findCopier(
  playback: Playback,
  route: Route,
  request: ResolvedRequest,
  first: number,
): Promise<{ copier: Copier; changes: Change[] } | undefined> {
  for (const [index, variations] of variationsOf(request, route).entries()) {
    const copier: Copier = async (copy) => {
      const visitor = withHeaders(request, { "cf-connecting-ip": `198.51.${copy >> 8}.${copy & 255}` });
      const next = variations.reduce((changed, vary) => vary(changed, copy), visitor);
      const response = await playback.send(next);
      if (response.status !== 429) return response;
      await playback.world.advance(RATE_WINDOW_MS);
      return playback.send(next);
    };
    await copier(first + 2 * index);
    const look = await observe(playback.world);
    const second = await copier(first + 2 * index + 1);
    const all = isAccepted(second) ? (await look()).changes : [];
    const changes = all.filter((change) => grows(change, all, route.path));
    if (changes.length > 0) return { copier, changes };
  }
  return undefined;
}
