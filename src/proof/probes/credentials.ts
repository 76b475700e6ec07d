import type { Route, Scheme } from "../../domain/blueprint.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { paramsOf, queryOf, withHeaders, withParams, withQuery } from "./alter.ts";
import type { ProbeContext } from "./probe.ts";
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

/** Where the request carries the scheme's credential. A guard may take a second one, so that is taken away. */
export function credentialIn(request: ResolvedRequest, route: Route, scheme: Scheme): Credential | undefined {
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

export const isRefusal = (response: FullResponse, scheme: Scheme): boolean =>
  scheme.refusals.includes(response.status) || (response.status >= 400 && response.status < 500);

/**
 * Whether the scenarios say that a caller needs nothing: a cookie that only tells browsers apart is given out to
 * whoever comes without one.
 */
export function admitsStrangers({ blueprint, transcripts }: ProbeContext, scheme: Scheme): boolean {
  const routes = blueprint.routes.filter((route) => route.scheme === scheme.name);
  return (
    scheme.credential === "cookie" &&
    transcripts
      .flatMap(({ sent }) => sent)
      .some(
        ({ request, response }) =>
          routes.some(({ id }) => id === request.route) &&
          !request.headers.cookie &&
          !request.headers.authorization &&
          isAccepted(response) &&
          !isRefusal(response, scheme),
      )
  );
}
