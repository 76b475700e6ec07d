import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { inScratchFolder } from "../tools.ts";
import { fieldsOf, withField, withHeaders } from "./alter.ts";
import { type Credential, credentialIn } from "./credentials.ts";
import { admittedTo, NOTHINGS } from "./guard.ts";
import {
  inPlayback,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbeKind,
  type Rig,
  replay,
  startsOf,
  tryAlterations,
} from "./probe.ts";
import { costToReach, isAccepted, type Sent } from "./transcript.ts";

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
      .filter((route) => route.scheme === scheme.name)
      .flatMap((route) =>
        admittedTo(context, route, scheme).map((start) => ({
          subject: scheme.name,
          secret: scheme.secret ?? "",
          start,
          credential: (request: ResolvedRequest) => credentialIn(request, route, scheme),
        })),
      ),
  );
  const open = context.routes
    .filter((route) => !route.scheme)
    .flatMap((route) => startsOf(context, route))
    .filter(({ response }) => response.status < 300 || response.setCookies.length > 0)
    .flatMap((start) =>
      Object.entries(start.spec.json ?? start.spec.form ?? start.spec.multipart ?? {}).map(([name, value]) => ({
        subject: start.request.route,
        secret: /^\{\{\s*secret\.(\w+)\s*\}\}$/.exec(String(value))?.[1] ?? "",
        start,
        credential: (request: ResolvedRequest) => ({
          value: String(new Map(fieldsOf(request)).get(name)),
          replace: (other: string | undefined) => withField(request, name, other),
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
    run: (rig) => replay(rig, door.start, (playback, request) => withoutSecret(rig, door, playback, request)),
  }));
}

function withoutSecret(rig: Rig, door: Door, filled: Playback, request: ResolvedRequest): Promise<Outcome> {
  const { start, secret } = door;
  const credential = door.credential(request);
  const success = start.response;
  // Any way of failing is a closed door, and so is a form that is shown again without the cookie that it gave.
  const judge = (response: FullResponse): string | undefined =>
    isAccepted(response) &&
    response.status === success.status &&
    response.setCookies.length >= success.setCookies.length
      ? `a refusal: while ${secret} is unset, nobody gets in`
      : undefined;
  return inScratchFolder(async (from) => {
    if (!credential) return { notRun: "its replay carried no credential" };
    await filled.world.snapshot(from);
    return inPlayback(
      rig,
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
