import type { Route, Scheme } from "../../domain/blueprint.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { asText } from "../../rules/scenario/templates.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { isUpload, nearMiss } from "./alter.ts";
import { isRefusal } from "./credentials.ts";
import { type Breach, breachOf } from "./probe.ts";
import { type Slot, withSlot } from "./slots.ts";
import { isRead, type Sent } from "./transcript.ts";
import { type Neighbours, recordsIn } from "./twin-playback.ts";

export type Target = { route: Route; scheme: Scheme; start: Sent };

/** An outsider's request, and the owner's ids to put in it. `outright` means that nothing in it is the outsider's own. */
export type Trespass = { base: ResolvedRequest; ids: readonly Slot[]; outright?: boolean };

export const textOf = ({ value }: Slot): string => (isUpload(value) ? value.filename : asText(value));

const namesAny = (record: string, ids: readonly Slot[]): boolean =>
  ids
    .map(textOf)
    .some((id) => [`"${id}"`, `:${id},`, `:${id}}`, `:${id}"`, `/${id}"`].some((form) => record.includes(form)));

/** A record of the owner's that is named by one of these ids, and is no longer as it was. */
export async function damage(
  { playback, ownersRecords }: Neighbours,
  ids: readonly Slot[],
): Promise<string | undefined> {
  const now = new Set(await recordsIn(playback));
  const lost = ownersRecords.find((record) => !now.has(record) && namesAny(record, ids));
  return lost && `this record of the owner's was changed or deleted: ${clip(lost, 240)}`;
}

function madeUp(id: Slot): Slot {
  const text = textOf(id);
  const other = /^\d+$/.test(text) ? `${text}90709` : nearMiss(text);
  return { ...id, value: typeof id.value === "number" ? Number(other) : other };
}

function changeOf({ ids, outright }: Trespass): string {
  if (outright) return "sent by an outsider with valid credentials of their own";
  const names = ids.map((id) => (id.in === "path" ? `:${id.name}` : id.name)).join(" and ");
  const where = ids[0]?.in === "path" ? "under an address" : `in the ${ids[0]?.in} of a request`;
  return `an outsider names the owner's ${names} ${where} of their own`;
}

export async function trespass(
  { route, scheme, start }: Target,
  world: Neighbours,
  attempt: Trespass,
): Promise<Breach[]> {
  const { playback } = world;
  const { base, ids, outright } = attempt;
  const naming = (slots: readonly Slot[]): ResolvedRequest =>
    slots.reduce((request, slot) => withSlot(request, route, slot, slot.value), base);
  const request = naming(ids);
  const response = await playback.send(request);
  const expected = "a refusal, as for a made-up id";
  const breach = await breachOf(playback, { change: changeOf(attempt), request, response, expected });
  const lost = isRead(request) ? undefined : await damage(world, ids);
  if (lost) return [{ ...breach, actual: `${breach.actual}, and ${lost}` }];
  if (response.status >= 500) return [breach];
  if (isRefusal(response, scheme) || (response.status >= 300 && response.status !== start.response.status)) return [];

  // It was accepted. That is harmless only where any id would be, as with a DELETE that is content to find nothing.
  const refusesIds = [...route.statuses, ...scheme.refusals].some((status) => status === 403 || status === 404);
  const upserts = route.method === "PUT" || route.method === "DELETE";
  if (outright && refusesIds && !upserts) return [breach];
  if (!outright && route.method === "PUT" && ids.every((id) => id.in === "path")) return [];
  const nobodys = ids.map(madeUp);
  const blind = await playback.send(naming(nobodys));
  const showsMore = isRead(request) && Math.abs(response.text.length - blind.text.length) > 12 * ids.length;
  if (blind.status !== response.status || showsMore) return [breach];
  const isStored =
    !upserts && !isRead(request) && (await recordsIn(playback)).some((record) => namesAny(record, nobodys));
  return isStored ? [{ ...breach, expected: "a refusal: it stores a record under any id that it is given" }] : [];
}
