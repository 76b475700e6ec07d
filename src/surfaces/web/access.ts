import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

const TICKET_MS = 5 * 60_000;

/**
 * The token is the first segment of every path. A cookie would not do: browsers send cookies to every port of a host,
 * so a previewed app would be handed it.
 */
export type Access = {
  /** The path that opens a page, with the token in it. */
  pathTo(page: string): string;
  /** A path that leads there once. A browser's command line is public, so it gets this and never the token. */
  ticketTo(page: string): string;
  redeem(path: string): string | undefined;
  /** What follows the token, or undefined when the path does not start with it. */
  admit(path: string): string | undefined;
};

const secret = (): string => randomBytes(24).toString("base64url");
const digest = (text: string): Buffer => hash("sha256", text, "buffer");

export function createAccess(): Access {
  const token = secret();
  const tickets = new Map<string, { page: string; expires: number }>();
  const pathTo = (page: string): string => `/${token}/#${page}`;
  return {
    pathTo,
    ticketTo(page) {
      const path = `/open/${secret()}`;
      tickets.set(path, { page, expires: Date.now() + TICKET_MS });
      return path;
    },
    redeem(path) {
      const ticket = tickets.get(path);
      tickets.delete(path);
      return ticket && ticket.expires > Date.now() ? pathTo(ticket.page) : undefined;
    },
    admit(path) {
      const [, offered = "", rest] = /^\/([^/]*)\/(.*)$/.exec(path) ?? [];
      return timingSafeEqual(digest(offered), digest(token)) ? rest : undefined;
    },
  };
}

const HOSTS = ["127.0.0.1", "localhost"];

export const ownOrigins = (port: number): string[] => HOSTS.map((name) => new URL(`http://${name}:${port}`).origin);

/** True for a request from another site or port, or for a name that was only made to resolve here. */
export function isForeign({ host = "", origin }: IncomingHttpHeaders, method: string, port: number): boolean {
  if (!ownOrigins(port).includes(`http://${host}`)) return true;
  return origin === undefined ? method !== "GET" : origin !== `http://${host}`;
}

/** A site that shows previews may frame other ports of this machine. Nothing may frame it. */
export const securityHeaders = (showsPreviews: boolean): Record<string, string> => ({
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    ...(showsPreviews ? [`frame-src ${HOSTS.map((name) => `http://${name}:*`).join(" ")}`] : []),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
});
