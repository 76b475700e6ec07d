import type { World } from "../../cloudflare/sandbox/types.ts";
import type { Activity, PlatformCall } from "../../domain/activity.ts";
import type { Route } from "../../domain/blueprint.ts";
import { type Change, changesBetween } from "../../rules/probes/changes.ts";
import { encodeBody } from "../scenario/request.ts";
import { type ProbeContext, startsOf } from "./probe.ts";
import { costToReach, type Sent } from "./transcript.ts";

export type Effects = { changes: Change[]; activity: Activity[] };

/** Gives a way to ask what the app has done since now, once its background work has ended. */
export async function observe(world: World): Promise<() => Promise<Effects>> {
  await world.settle();
  const [before] = await Promise.all([world.dump(), world.activity()]);
  const activity: Activity[] = [];
  return async () => {
    await world.settle();
    activity.push(...(await world.activity()));
    const wrote = callsIn(activity).some(({ writes, failed }) => writes && !failed);
    return { changes: wrote ? changesBetween(before, await world.dump()) : [], activity: [...activity] };
  };
}

export const callsIn = (activity: readonly Activity[]): PlatformCall[] => activity.flatMap(({ calls }) => calls);

export const didWrite = ({ activity }: Sent): boolean => activity?.calls.some(({ writes }) => writes) ?? false;

/** Sending a megabyte takes about as long as ten plain requests. */
export const costToRepeat = (sent: Sent): number => costToReach(sent) + encodeBody(sent.request.body).length / 1e5;

/** The route's successful requests, less handshakes, those that cost least to make again first. */
export const repeatableStarts = (context: ProbeContext, route: Route): Sent[] =>
  startsOf(context, route)
    .filter(({ response }) => response.status !== 101)
    .map((sent) => ({ sent, cost: costToRepeat(sent) }))
    .sort((a, b) => a.cost - b.cost)
    .map(({ sent }) => sent);

/** All that the blueprint says of a route. */
export const intentOf = ({ blueprint }: ProbeContext, { does }: Route): string => `${does}\n${blueprint.conventions}`;

/** Lines which say that the app ran into one of the platform's limits, whether or not it caught the error. */
export async function limitsMet(world: World): Promise<string[]> {
  const names = /too many|too (big|large|long|complex)|exceed|maximum|TOOBIG|failed: 41[34]/i;
  const lines = await world.logs();
  return lines
    .filter(({ level, text }) => level === "limit" || (level !== "log" && names.test(text)))
    .map(({ text }) => text);
}
