import { randomBytes } from "node:crypto";
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { Cookie } from "tough-cookie";
import type { Person } from "./memory.ts";

/** Lets a browser act as a person of the seed, with no code for it in the app. */
export type Disguises = {
  /** A path on the app's origin that makes a browser this person, or a stranger, and then leads to a page. */
  pathFor(person: string | undefined, page: string): string;
  /** The headers of the redirect that answers such a path. */
  redeem(request: IncomingMessage): OutgoingHttpHeaders | undefined;
  /** A request's headers as the app gets them: with those that its person sends, such as a bearer token. */
  headersFor(request: IncomingMessage): IncomingHttpHeaders;
};

const COOKIE = "workerwright-as";

const setCookie = ({ name, value, path, httpOnly, secure }: Person["cookies"][number], maxAge?: number): string =>
  new Cookie({ key: name, value, path, httpOnly, secure, sameSite: "lax", maxAge }).toString();

export function createDisguises(people: () => readonly Person[]): Disguises {
  // Unknown to the app and to other sites, so that neither can sign a browser in.
  const token = randomBytes(18).toString("base64url");
  const prefix = `/__preview/${token}?`;
  const markOf = ({ name }: Person): string => `${token}.${Buffer.from(name).toString("base64url")}`;
  const mark = { name: COOKIE, value: "", path: "/", httpOnly: true, secure: false, sameSite: null, expiresAt: 0 };
  return {
    pathFor: (person, page) => prefix + new URLSearchParams({ ...(person !== undefined && { person }), page }),
    redeem({ url = "" }) {
      if (!url.startsWith(prefix)) return undefined;
      const query = new URLSearchParams(url.slice(prefix.length));
      const person = people().find(({ name }) => name === query.get("person"));
      const marked = person && Object.keys(person.headers).length > 0 ? [{ ...mark, value: markOf(person) }] : [];
      const everyones = [mark, ...people().flatMap(({ cookies }) => cookies)];
      const forgotten = new Set(everyones.map((cookie) => setCookie({ ...cookie, value: "" }, 0)));
      return {
        location: encodeURI(`/${(query.get("page") ?? "").replace(/^\/+/, "")}`),
        "set-cookie": [...forgotten, ...[...marked, ...(person?.cookies ?? [])].map((cookie) => setCookie(cookie))],
        "cache-control": "no-store",
      };
    },
    headersFor({ headers }) {
      const { cookie = "", ...others } = headers;
      const pairs = cookie.split(/; */).filter(Boolean);
      const person = people().find((candidate) => pairs.includes(`${COOKIE}=${markOf(candidate)}`));
      const ofApp = pairs.filter((pair) => !pair.startsWith(`${COOKIE}=`)).join("; ");
      return { ...person?.headers, ...others, ...(ofApp && { cookie: ofApp }) };
    },
  };
}
