import type { Route, Scheme } from "../../domain/blueprint.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { paramsOf, queryOf, withHeaders, withParams, withQuery } from "./alter.ts";
import type { ProbeContext } from "./probe.ts";
import { slotsOf, withSlot } from "./slots.ts";
import { isAccepted } from "./transcript.ts";

export type Credential = {
  value: string;
  /** The request with another credential in this one's place. Undefined sends none. */
  replace(value: string | undefined): ResolvedRequest;
};

/** A cookie's name without the prefix that only tells a browser how to keep it. */
export const bareCookieName = (name: string): string => name.replace(/^__(Host|Secure)-/, "");

function inCookie(request: ResolvedRequest, carrier: string): Credential | undefined {
  const pairs = request.headers.cookie?.split(/;\s*/) ?? [];
  const pair = pairs.find((text) => bareCookieName(text).startsWith(`${bareCookieName(carrier)}=`));
  if (!pair) return undefined;
  const name = pair.slice(0, pair.indexOf("="));
  const others = pairs.filter((text) => text !== pair);
  return {
    value: pair.slice(name.length + 1),
    replace(value) {
      const cookie = [...others, ...(value === undefined ? [] : [`${name}=${value}`])].join("; ");
      return withHeaders(request, { cookie: cookie || undefined, authorization: undefined });
    },
  };
}

function inHeader(request: ResolvedRequest, name: string): Credential | undefined {
  const [, prefix = "", value] = /^((?:Bearer|Basic|Token) +)?(.+)$/i.exec(request.headers[name] ?? "") ?? [];
  if (!value) return undefined;
  return {
    value,
    replace: (other) => withHeaders(request, { [name]: other === undefined ? undefined : (prefix + other).trim() }),
  };
}

function inQuery(request: ResolvedRequest, key: string): Credential | undefined {
  const value = queryOf(request).get(key);
  return value ? { value, replace: (other) => withQuery(request, key, other) } : undefined;
}

function inParam(request: ResolvedRequest, route: Route, name: string): Credential | undefined {
  const value = new Map(paramsOf(route, request)).get(name);
  // A path without the segment is another route's, so a dash stands for nothing.
  return value ? { value, replace: (other) => withParams(route, request, [[name, other || "-"]]) } : undefined;
}

/** Where the scheme says that its credential travels. A guard may take a second one, so that is taken away. */
function asDeclared(request: ResolvedRequest, route: Route, scheme: Scheme): Credential | undefined {
  const carrier = scheme.carrier ?? "";
  const cookieless = withHeaders(request, { cookie: undefined });
  const bare = withHeaders(cookieless, { authorization: undefined });
  switch (scheme.credential) {
    case "cookie":
      return inCookie(request, carrier);
    case "bearer":
      return inHeader(cookieless, "authorization");
    case "header":
    case "signature":
      return inHeader(cookieless, carrier.toLowerCase()) ?? inQuery(bare, carrier);
    case "query":
      return inQuery(bare, carrier);
    case "param":
      return inParam(bare, route, carrier);
  }
}

const CREDENTIAL_NAME = /(^|[-_.])(token|api[-_]?key|auth|session)$/i;

/** Where the request carries the scheme's credential: in the declared place, or else in any other that is usual. */
export function credentialIn(request: ResolvedRequest, route: Route, scheme: Scheme): Credential | undefined {
  const declared = asDeclared(request, route, scheme);
  if (declared || scheme.credential === "signature" || scheme.credential === "param") return declared;
  const isUsual = (name: string): boolean =>
    name.toLowerCase() === scheme.carrier?.toLowerCase() || (CREDENTIAL_NAME.test(name) && !/[cx]srf/i.test(name));
  const header = ["authorization", ...Object.keys(request.headers).filter(isUsual)].find(
    (name) => request.headers[name],
  );
  if (header) return inHeader(request, header);
  // Beside an anonymous visitor's cookie, a token in the address is more likely an invitation than a way to sign in.
  if (scheme.credential === "cookie") return undefined;
  const cookie = request.headers.cookie
    ?.split(/;\s*/)
    .map((pair) => pair.replace(/=.*/, ""))
    .find(isUsual);
  if (cookie) return inCookie(request, cookie);
  const slot = slotsOf(request, route).find((place) => place.in !== "path" && isUsual(place.name));
  return slot && { value: String(slot.value), replace: (other) => withSlot(request, route, slot, other) };
}

export const isRefusal = (response: FullResponse, scheme: Scheme): boolean =>
  scheme.refusals.includes(response.status) || (response.status >= 400 && response.status < 500);

/**
 * Whether the scenarios say that a caller needs nothing: a cookie that only tells browsers apart is given out to
 * whoever comes without one.
 */
export function admitsStrangers({ blueprint, transcripts }: ProbeContext, scheme: Scheme): boolean {
  const routes = blueprint.routes.filter((route) => route.scheme === scheme.name && route.signIn !== "optional");
  return (
    scheme.credential === "cookie" &&
    transcripts
      .flatMap(({ sent }) => sent)
      .some(
        ({ request, response }) =>
          routes.some(({ id }) => id === request.route) &&
          !request.headers.cookie &&
          !Object.keys(request.headers).some((name) => name === "authorization" || CREDENTIAL_NAME.test(name)) &&
          isAccepted(response) &&
          !isRefusal(response, scheme),
      )
  );
}
