// Requests that show what became of a write, also where its own scenario never looks.
import type { Route } from "../../domain/blueprint.ts";
import { isStep } from "../../domain/verbs.ts";
import { leavesOf } from "../../rules/probes/paging.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { paramsOf, queryOf, withHeaders, withParams } from "./alter.ts";
import { repeatableStarts } from "./observe.ts";
import { type ProbeContext, resolveNext, schemeOf } from "./probe.ts";
import { isAccepted, type Sent } from "./transcript.ts";

const ENDS_SESSION = /(log|sign)-?(out|off)/;

/** The pattern up to a parameter, which tells one `:id` from another. */
const stemOf = ({ path }: Route, name: string): string => path.slice(0, path.indexOf(`:${name}`)).replace(/:\w+/g, ":");

/** Another scenario's request to this route, aimed at this world's records and with this world's credentials. */
export function borrowed(
  context: ProbeContext,
  playback: Playback,
  route: Route,
  created: FullResponse,
): ResolvedRequest | undefined {
  const starts = repeatableStarts(context, route);
  const model = (starts.find(({ request }) => queryOf(request).size === 0) ?? starts[0])?.request;
  if (!model || ENDS_SESSION.test(route.path)) return undefined;
  const past = playback.traffic.flatMap(({ request, response }) => {
    const own = context.blueprint.routes.find(({ id }) => id === request.route);
    return own && isAccepted(response) ? [{ request, own }] : [];
  });
  const known = past.flatMap(({ request, own }) =>
    paramsOf(own, request).map(([name, value]) => ({ name, value, stem: stemOf(own, name) })),
  );
  const given = leavesOf(created.json);
  const valueFor = (name: string): string | undefined => {
    const seen = known.findLast(
      (param) => param.stem === stemOf(route, name) || (param.name === name && name !== "id"),
    );
    const leaf = given.find(({ key }) => key === name) ?? given.find(({ key }) => key === "id");
    return seen?.value ?? (leaf && encodeURIComponent(leaf.value));
  };
  const params = paramsOf(route, model).map(([name, value]): [string, string] => [name, valueFor(name) ?? value]);
  const scheme = schemeOf(context, route);
  const caller = scheme && past.findLast(({ own }) => own.scheme === scheme.name)?.request;
  const carriers = caller ? ["cookie", "authorization", scheme.carrier?.toLowerCase() ?? "cookie"] : [];
  return withHeaders(withParams(route, { ...model, actor: caller?.actor ?? model.actor }, params), {
    ...Object.fromEntries(carriers.map((name) => [name, caller?.headers[name]])),
    origin: model.headers.origin && playback.world.url,
  });
}

/** One read for each route that has any, by the route's id. It moves the playback past all of its steps. */
export function readsAfter(
  context: ProbeContext,
  playback: Playback,
  start: Sent,
  answer: FullResponse,
): Map<Route, ResolvedRequest> {
  const earlier = playback.traffic.filter(({ response }) => isAccepted(response)).map(({ request }) => request);
  const sent = context.transcripts.find(({ scenario }) => scenario === start.scenario)?.sent ?? [];
  playback.accept(answer);
  const later = start.scenario.steps.slice(playback.position).flatMap((step) => {
    const { position } = playback;
    const succeeds = sent.some(
      ({ index, instance, response }) => index === position && instance === 0 && isAccepted(response),
    );
    const request = isStep(step, "http") && succeeds ? resolveNext(playback) : undefined;
    playback.accept();
    return request ?? [];
  });
  const readable = context.routes.filter(
    ({ method, statuses, path }) => method === "GET" && !statuses.includes(101) && !ENDS_SESSION.test(path),
  );
  return new Map(
    readable.flatMap((route) => {
      const own = [...later, ...earlier.toReversed()].filter(
        (request) => request.route === route.id && request.method === "GET",
      );
      const read =
        own.find((request) => queryOf(request).size === 0) ?? borrowed(context, playback, route, answer) ?? own[0];
      return read ? [[route, read] as const] : [];
    }),
  );
}

export type Reading = { request: ResolvedRequest; response: FullResponse };

export async function readAll(playback: Playback, reads: Map<Route, ResolvedRequest>): Promise<Map<Route, Reading>> {
  const readings = new Map<Route, Reading>();
  for (const [route, request] of reads) readings.set(route, { request, response: await playback.send(request) });
  return readings;
}
