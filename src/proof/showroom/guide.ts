// What a guest is told of the seeded app, and where its pages are.
import type { Blueprint, Page } from "../../domain/blueprint.ts";
import { DEFAULT_ACTOR } from "../../domain/scenario.ts";
import { matchRoute, paramNames } from "../../rules/blueprint/routes.ts";
import { isFixedPath, pageAt, takesPassword } from "../../rules/pages/pages.ts";
import { stringsIn } from "../../rules/probes/steps.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Playback } from "../scenario/playback.ts";
import { describeBody } from "../scenario/request.ts";

const MOST_PEOPLE = 6;

/** A seed may name its people in any way, and a visit takes only a plain word. */
const nameForVisits = (actor: string): string => actor.replace(/[^\w-]/g, "_").slice(0, 40);

/** Whom a visit means by a name: one of the seed's people, or else a stranger of that name. */
export const actorNamed = ({ traffic }: Pick<Playback, "traffic">, name: string): string =>
  traffic.map(({ request }) => request.actor).find((actor) => nameForVisits(actor) === name) ?? name;

/** Those whom the seed left signed in, the busiest first. */
export function membersOf(playback: Playback): string[] {
  const requestsBy = (name: string): number => playback.traffic.filter(({ request }) => request.actor === name).length;
  const names = playback.progress().actors.flatMap(({ name, cookies }) => (cookies.length > 0 ? [name] : []));
  return names.sort((a, b) => requestsBy(b) - requestsBy(a));
}

export function describeWaysIn(playback: Playback, { routes, secrets }: Blueprint): string[] {
  const members = membersOf(playback);
  const signIns = playback.traffic.filter(
    ({ request, response }) =>
      response.status < 400 && routes.some((route) => route.id === request.route && takesPassword(route)),
  );
  const people = [...new Set([...members, ...signIns.map(({ request }) => request.actor)])].map((name) => {
    const typed = signIns.find(({ request }) => request.actor === name)?.request.body;
    const state = members.includes(name) ? "has the cookies of an earlier visit" : "is signed out";
    return `"${nameForVisits(name)}" ${state}${typed ? `, and once typed ${describeBody(typed, 200)}` : ""}.`;
  });
  return [
    ...people.slice(0, MOST_PEOPLE),
    ...(members.includes(DEFAULT_ACTOR) ? [] : [`"${DEFAULT_ACTOR}", the default, is a stranger.`]),
    ...secrets
      .filter(({ kind }) => kind === "token" || kind === "email")
      .map(({ name, purpose }) => `The owner types {{secret.${name}}}, written just so, for: ${clip(purpose, 120)}`),
  ];
}

/** An address for a page with parameters: from a link that was seen, an answer to the seed, or one of its requests. */
export function addressOf(playback: Playback, blueprint: Blueprint, page: Page, links: readonly string[]) {
  if (isFixedPath(page.path)) return page.path;
  const { origin } = playback.scope();
  const accepted = playback.traffic.filter(({ response }) => response.status < 400);
  const answered = accepted.flatMap(({ response }) => stringsIn([response.json, response.headers.location]));
  const filled = accepted.flatMap(({ request, response }) => {
    const { params } = matchRoute(blueprint, request.method, request.path.replace(/\?.*/, "")) ?? {};
    const values: Record<string, unknown> = { ...Object(response.json), ...params };
    if (!paramNames(page.path).every((name) => Object.hasOwn(values, name))) return [];
    return [page.path.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(String(values[name])))];
  });
  return [...links, ...answered, ...filled]
    .map((address) => address.replace(origin, ""))
    .find((path) => /^\/(?!\/)\S*$/.test(path) && pageAt(blueprint, path.replace(/[?#].*/, "")) === page);
}
