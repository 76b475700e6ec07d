import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { inScratchFolder } from "../tools.ts";
import { withHeaders } from "./alter.ts";
import { type Credential, credentialIn } from "./credentials.ts";
import { admittedTo, NOTHINGS } from "./guard.ts";
import { letsIn } from "./password.ts";
import {
  inPlayback,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  replay,
  schemeOf,
  startsOf,
  tryAlterations,
} from "./probe.ts";
import { bodySlots, withBodySlot } from "./slots.ts";
import { costToReach, type Sent } from "./transcript.ts";

type Door = {
  subject: string;
  secret: string;
  start: Sent;
  credential(request: ResolvedRequest): Credential | undefined;
};

/** The places where a caller shows a secret: each scheme that has one, and each open route that takes one in a field. */
function doorsOf(context: ProbeContext): Door[] {
  const { blueprint } = context;
  const guarded = blueprint.schemes.flatMap((scheme) =>
    context.routes
      .filter((route) => schemeOf(context, route) === scheme)
      .flatMap((route) =>
        admittedTo(context, route, scheme).map((start) => ({
          subject: scheme.name,
          secret: scheme.secret ?? "",
          start,
          credential: (request: ResolvedRequest) => credentialIn(request, route, scheme),
        })),
      ),
  );
  const secretsOf = (start: Sent) => context.transcripts.find(({ scenario }) => scenario === start.scenario)?.secrets;
  const open = context.routes
    .filter((route) => !route.scheme)
    .flatMap((route) => startsOf(context, route))
    .filter(({ response }) => response.status < 300 || response.setCookies.length > 0)
    .flatMap((start) =>
      bodySlots(start.request, undefined).map((slot) => ({
        subject: start.request.route,
        secret: blueprint.secrets.find(({ name }) => secretsOf(start)?.[name] === slot.value)?.name ?? "",
        start,
        credential: (request: ResolvedRequest) => ({
          value: String(slot.value),
          replace: (other: string | undefined) => withBodySlot(request, slot, other),
        }),
      })),
    );
  const needed = blueprint.secrets
    .filter(({ kind, optional }) => kind === "token" && !optional)
    .map(({ name }) => name);
  const doors = [...guarded, ...open]
    .filter(({ secret }) => needed.includes(secret))
    .sort((a, b) => costToReach(a.start) - costToReach(b.start));
  return [...Map.groupBy(doors, ({ subject, secret }) => `${subject} ${secret}`).values()].flatMap((same) =>
    same.slice(0, 1),
  );
}

function unsetSecretProbes(context: ProbeContext): Probe[] {
  return doorsOf(context).map((door) => ({
    subject: `${door.subject}-${door.secret.toLowerCase().replaceAll("_", "-")}`,
    route: door.start.request.route,
    run: (underTest) =>
      replay(underTest, door.start, (playback, request) => withoutSecret(underTest, door, playback, request)),
  }));
}

function withoutSecret(underTest: ProbedApp, door: Door, filled: Playback, request: ResolvedRequest): Promise<Outcome> {
  const { start, secret } = door;
  const credential = door.credential(request);
  const judge = (response: FullResponse): string | undefined =>
    letsIn(response, start.response) ? `a refusal: while ${secret} is unset, nobody gets in` : undefined;
  return inScratchFolder(async (from) => {
    if (!credential) return { notRun: "its replay carried no credential" };
    await filled.world.snapshot(from);
    return inPlayback(
      underTest,
      start.scenario,
      async (playback) => {
        const attempts = NOTHINGS.map(([change, value]) => {
          const forged = credential.replace(value);
          const origin = forged.headers.origin && new URL(playback.world.url).origin;
          return { change: `${secret} unset, and ${change}`, request: withHeaders(forged, { origin }), judge };
        });
        return { breaches: await tryAlterations(playback, attempts), held: `Nobody got in while ${secret} was unset.` };
      },
      ({ secrets: { [secret]: _unset, ...secrets }, now: _now, ...options }) => ({ ...options, secrets, from }),
    );
  });
}

export const unsetSecret: ProbeKind = {
  name: "unset_secret",
  rule: "While a secret is unset, nobody gets in.",
  remedy: "Compare with matchesSecret(given, secret), which matches nothing when the secret is unset.",
  derive: unsetSecretProbes,
};
