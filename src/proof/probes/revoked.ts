import { createHash } from "node:crypto";
import type { Route, Scheme } from "../../domain/blueprint.ts";
import { credentialIn, isRefusal } from "./credentials.ts";
import { admittedTo } from "./guard.ts";
import {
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
import { isRead, type Sent } from "./transcript.ts";
import { recordsIn } from "./twin-playback.ts";

const SIGN_OUT = /(log|sign)[-_]?out/i;

export const signsOut = ({ id, method, path }: Route): boolean =>
  SIGN_OUT.test(`${id} ${path}`) || (method === "DELETE" && /\/sessions?(\/current)?$/.test(path));

/** The credential as it may be stored: as it is, or hashed. */
const storedForms = (credential: string): string[] => [
  credential,
  ...(["hex", "base64", "base64url"] as const).map((form) => createHash("sha256").update(credential).digest(form)),
];

type Session = { route: Route; scheme: Scheme; signOut: Sent; reader: Route; read: Sent };

/** A sign-out, and a guarded read that names no record, so that any session can make it. */
function sessionOf(context: ProbeContext, route: Route): Session | undefined {
  const sessions = context.routes.flatMap((reader) => {
    const scheme = schemeOf(context, reader);
    if (!scheme || scheme.secret || (route.scheme && route.scheme !== scheme.name) || reader === route) return [];
    const signOut = startsOf(context, route).find(({ request }) => credentialIn(request, route, scheme));
    const read = admittedTo(context, reader, scheme).find(({ request }) => isRead(request));
    return signOut && read && !reader.path.includes("/:") ? [{ route, scheme, signOut, reader, read }] : [];
  });
  return sessions[0];
}

function comeBack(underTest: ProbedApp, { route, scheme, signOut, reader, read }: Session): Promise<Outcome> {
  return replay(underTest, signOut, async (playback, request) => {
    const credential = credentialIn(request, route, scheme)?.value ?? "";
    const again = credentialIn({ ...read.request, actor: request.actor }, reader, scheme)?.replace(credential);
    const records = (await recordsIn(playback)).join("\n");
    if (!again || !storedForms(credential).some((form) => records.includes(form))) {
      return { inapplicable: "the app keeps no record of a session, so it has none to end" };
    }
    await playback.send(request);
    await playback.world.settle();
    const judge = (response: Sent["response"]) => (isRefusal(response, scheme) ? undefined : "a refusal");
    const attempt = { change: "the same credential, after signing out", request: again, judge };
    return { breaches: await tryAlterations(playback, [attempt]), held: "The credential no longer worked." };
  });
}

export const revoked: ProbeKind = {
  name: "revoked",
  rule: "Signing out ends the stored session, so that a copy of its credential no longer works.",
  remedy: "Delete the session's record, and await that. Clearing the cookie is not enough.",
  derive: (context) =>
    context.routes.filter(signsOut).flatMap((route): Probe[] => {
      const session = sessionOf(context, route);
      return session ? [{ subject: route.id, route: route.id, run: (underTest) => comeBack(underTest, session) }] : [];
    }),
};
