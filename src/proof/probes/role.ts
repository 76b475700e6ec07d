import type { Route } from "../../domain/blueprint.ts";
import type { RequestSpec } from "../../domain/scenario.ts";
import { giversIn, respelled } from "../../rules/probes/givers.ts";
import { credentialIn } from "./credentials.ts";
import {
  breachOf,
  forkAt,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  schemeOf,
  startsOf,
} from "./probe.ts";
import { isAccepted, plainStep, type Sent, type Transcript } from "./transcript.ts";

/** A signed-in person at the moment when they were refused for their role, and the request to try as them. */
type Attempt = { refused: Sent; spec: RequestSpec };

const MAX_ATTEMPTS = 4;

const personOf = ({ spec }: Sent): string => JSON.stringify([spec.as, spec.headers]);

/** Refusals which show that their caller has none of the route's roles. */
function refusalsIn({ blueprint }: ProbeContext, { sent, scope }: Transcript, { roles = [], scheme }: Route): Sent[] {
  const routeOf = ({ request }: Sent) => blueprint.routes.find(({ id }) => id === request.route);
  return sent.filter((refused) => {
    const { origin = scope.origin, "sec-fetch-site": site = "same-origin" } = refused.request.headers;
    // Another site's request is refused whoever is signed in.
    if (origin !== scope.origin || site !== "same-origin") return false;
    const other = routeOf(refused);
    const guard = other && schemeOf({ blueprint }, other);
    if (refused.response.status !== 403 || !guard || guard.name !== scheme) return false;
    if (!credentialIn(refused.request, other, guard) || !roles.every((role) => other.roles?.includes(role)))
      return false;
    // Someone whom such a route admits elsewhere was refused for another reason, or has had another role.
    const needsAsMuch = (entry: Sent) => routeOf(entry)?.roles?.every((role) => other.roles?.includes(role));
    return !sent.some(
      (entry) => personOf(entry) === personOf(refused) && isAccepted(entry.response) && needsAsMuch(entry),
    );
  });
}

/** Borrows a request that succeeds, and points it at the records of the scenario in which someone was refused. */
function attemptsOn(context: ProbeContext, route: Route): Attempt[] {
  const specsBefore = ({ scenario, index }: Sent): RequestSpec[] =>
    context.transcripts
      .filter((transcript) => transcript.scenario === scenario)
      .flatMap(({ sent }) => sent.filter((entry) => entry.index < index && isAccepted(entry.response)))
      .map(({ spec }) => spec);
  const attempts = context.transcripts
    .flatMap((transcript) => refusalsIn(context, transcript, route))
    .flatMap((refused) => {
      const [spec] = startsOf(context, route)
        .sort((a, b) => Number(b.scenario === refused.scenario) - Number(a.scenario === refused.scenario))
        .flatMap((start) => {
          const { as, headers, save, keep, expect, ...request } = start.spec;
          return respelled(request, giversIn(specsBefore(start)), giversIn(specsBefore(refused))) ?? [];
        });
      return spec ? [{ refused, spec: { ...spec, as: refused.spec.as, headers: refused.spec.headers } }] : [];
    });
  return [...new Map(attempts.map((attempt) => [personOf(attempt.refused), attempt])).values()].slice(0, MAX_ATTEMPTS);
}

async function tryWithoutRole(underTest: ProbedApp, route: Route, attempts: readonly Attempt[]): Promise<Outcome> {
  let refusals = 0;
  for (const { refused, spec } of attempts) {
    const { scenario, index } = refused;
    const script = { ...scenario, steps: [...scenario.steps.slice(0, index), plainStep(spec)] };
    const breach = await forkAt(underTest, { scenario, index, script }, async (playback) => {
      const request = playback.resolve();
      const response = await playback.send(request);
      if (response.status === 403) refusals++;
      if (response.status >= 400 && response.status < 500) return undefined;
      const change = `sent by ${request.actor}, whom ${refused.request.route} refuses at step ${index + 1}`;
      return breachOf(playback, {
        change,
        request,
        response,
        expected: `403, as it is only for ${route.roles?.join(", ")}`,
      });
    });
    if (breach) return { scenario, breaches: [breach], held: "" };
  }
  if (refusals > 0) return { breaches: [], held: "It refused those who lack its roles." };
  return { notRun: `no scenario has it answer 403 to a signed-in person who is not ${route.roles?.join(" or ")}` };
}

export const role: ProbeKind = {
  name: "role",
  rule: "A route that is only for some roles refuses everyone else.",
  remedy: "Read the caller's role for the record in the path, and answer 403 before you change or show anything.",
  derive: (context) =>
    context.routes
      .filter(({ roles }) => roles?.length)
      .map((route): Probe => {
        const attempts = attemptsOn(context, route);
        return { subject: route.id, route: route.id, run: (underTest) => tryWithoutRole(underTest, route, attempts) };
      }),
};
