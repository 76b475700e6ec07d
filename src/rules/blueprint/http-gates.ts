import { type Blueprint, isConfidential, type Page, type Route, type Scheme } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { checkFields } from "./field-gates.ts";
import { duplicates, missingField, repeated, unresolved, when } from "./findings.ts";
import { endpointsOf, matchPattern, paramNames, patternShape } from "./routes.ts";

/** The router holds a body in memory, more than once for a form, and a Worker has 128 MB. */
const MAX_BODY_BYTES = 40 * 1024 * 1024;

/** Schemes, routes and pages. */
export function checkHttp(blueprint: Blueprint): Finding[] {
  const { schemes, routes, pages } = blueprint;
  return [
    ...duplicates(
      "scheme",
      schemes.map(({ name }) => name),
    ),
    ...duplicates(
      "route",
      routes.map(({ id }) => id),
    ),
    ...duplicates(
      "page",
      pages.map(({ id }) => id),
    ),
    ...schemes.flatMap((scheme) => checkScheme(scheme, blueprint)),
    ...routes.flatMap((route) => checkRoute(route, schemes).map((finding) => ({ ...finding, route: route.id }))),
    ...pages.flatMap((page) => checkPage(page, routes)),
    ...clashes(blueprint),
  ];
}

function checkScheme({ name, credential, carrier, secret }: Scheme, { secrets }: Blueprint): Finding[] {
  const subject = `Scheme ${name}`;
  return [
    ...missingField(
      credential !== "bearer" && !carrier,
      subject,
      "carrier",
      "Name the header, cookie, query key or path parameter that holds the credential.",
    ),
    ...unresolved(
      subject,
      "secret",
      secret,
      secrets.map((known) => known.name),
    ),
    ...when(
      secrets.some((known) => known.name === secret && !isConfidential(known)),
      "secret_not_confidential",
      `${subject} takes ${secret} as its credential, but a secret of that kind may be shown.`,
      "Give it the kind token, or leave out the scheme's secret if callers do not send that very value.",
    ),
  ];
}

function checkRoute(route: Route, schemes: Scheme[]): Finding[] {
  const subject = `Route ${route.id}`;
  const scheme = schemes.find(({ name }) => name === route.scheme);
  return [
    ...checkPattern(subject, route.path),
    ...unresolved(
      subject,
      "scheme",
      route.scheme,
      schemes.map(({ name }) => name),
    ),
    ...missingField(
      route.scope !== "public" && !route.scheme,
      `${subject} has the scope ${route.scope}, but`,
      "scheme",
      'Name the scheme that says who is calling, or use the scope "public".',
    ),
    ...when(
      scheme?.credential === "param" && scheme.carrier && !paramNames(route.path).includes(scheme.carrier),
      "unknown_reference",
      `${subject} has no :${scheme?.carrier} in its path, where its scheme looks for the credential.`,
      "Add the parameter, or correct the scheme's carrier (no colon).",
    ),
    ...checkAccess(subject, route, scheme),
    ...checkBody(route),
    ...checkFields(route),
  ];
}

function checkAccess(subject: string, route: Route, scheme: Scheme | undefined): Finding[] {
  const { method, signIn, roles, scope, statuses } = route;
  return [
    ...missingField(
      Boolean(signIn || roles) && !route.scheme,
      `${subject} has ${signIn ? "signIn" : "roles"}, but`,
      "scheme",
      "Name the scheme that says who is calling.",
    ),
    ...when(
      signIn && (roles || scope !== "public"),
      "field_misplaced",
      `${subject} lets anyone in, but has ${roles ? "roles" : `the scope ${scope}`}.`,
      "Remove one or the other.",
    ),
    ...when(
      roles && ![...statuses, ...(scheme?.refusals ?? [])].includes(403),
      "field_misplaced",
      `${subject} has roles, but never answers 403.`,
      "Add 403 to its statuses.",
    ),
    ...when(
      method === "OPTIONS" && route.scheme && !signIn,
      "field_misplaced",
      `${subject} is a guarded OPTIONS, but a browser's preflight carries no credential.`,
      "Remove its scheme.",
    ),
  ];
}

function checkBody({ id, method, body }: Route): Finding[] {
  const subject = `Route ${id}`;
  if (!body) return [];
  return [
    ...when(
      method === "GET" || method === "OPTIONS",
      "field_misplaced",
      `${subject} is a ${method} with a body.`,
      "Remove body, and describe query parameters in `does`.",
    ),
    ...when(
      body.maxBytes > MAX_BODY_BYTES,
      "body_too_large",
      `${subject} takes a body that may not fit a Worker's memory.`,
      `Keep maxBytes at or under ${MAX_BODY_BYTES}, or leave body out so that the handler can stream request.body to R2.`,
    ),
    ...when(
      ["json", "form"].includes(body.kind) && body.fields.some(({ type }) => type === "file"),
      "field_misplaced",
      `${subject} has a file field in a ${body.kind} body.`,
      'Use the kind "multipart".',
    ),
    ...duplicates(
      `field of route ${id}`,
      body.fields.map(({ name }) => name),
    ),
  ];
}

function checkPattern(subject: string, path: string): Finding[] {
  const segments = path
    .replace(/\/\*?$/, "")
    .split("/")
    .slice(1);
  const wellFormed = segments.every(
    (segment) => /^(:[A-Za-z_]\w*[^:*?#{}%()\\]*|[^:*?#{}%\\]+)$/.test(segment) && !/^\.\.?$/.test(segment),
  );
  return [
    ...when(
      !wellFormed || repeated(paramNames(path)).length > 0,
      "bad_pattern",
      `${subject} has the path ${path}, which the router cannot match.`,
      "Each segment is plain text, :name (used once, with an optional suffix like :name.csv), or a last *. No query string.",
    ),
    ...when(
      path.startsWith("/cdn-cgi/"),
      "reserved_name",
      `${subject} is under /cdn-cgi/, which Cloudflare answers itself.`,
      "Choose another path.",
    ),
  ];
}

function checkPage({ id, path, file, route, calls }: Page, routes: Route[]): Finding[] {
  const subject = `Page ${id}`;
  const ids = routes.map((known) => known.id);
  const renderer = routes.find((known) => known.id === route);
  const renders = ({ method, path: pattern }: Route): boolean =>
    ["GET", "ANY"].includes(method) && (patternShape(pattern) === patternShape(path) || !!matchPattern(pattern, path));
  return [
    ...checkPattern(subject, path),
    ...when(
      !file && !route,
      "page_source",
      `${subject} needs a file or a route.`,
      "Give file (like public/index.html) for a static page, or route when a handler renders it.",
    ),
    ...when(
      file && !file.endsWith(".html"),
      "page_source",
      `${subject} has the file ${file}.`,
      "Name an .html file in public/.",
    ),
    ...when(
      renderer && !renders(renderer),
      "page_source",
      `${subject} is at ${path}, but its route is ${renderer?.method} ${renderer?.path}.`,
      "Name the GET route that answers at the page's path.",
    ),
    ...[route, ...calls].flatMap((name) => unresolved(subject, "route", name, ids)),
  ];
}

function clashes(blueprint: Blueprint): Finding[] {
  const groups = Map.groupBy(endpointsOf(blueprint), ({ method, path }) => `${method} ${patternShape(path)}`);
  return [...groups.values()].flatMap((group) => {
    // Two screens of one HTML file may share its address.
    const served = new Set(group.map((endpoint) => ("page" in endpoint ? endpoint.page.file : endpoint)));
    const names = group.map((endpoint) =>
      "page" in endpoint ? `page ${endpoint.page.id}` : `route ${endpoint.route.id}`,
    );
    return when(
      served.size > 1,
      "duplicate_route",
      `${group[0]?.method} ${group[0]?.path} is answered by ${names.join(" and ")}.`,
      "Keep one, or change a path. A page with a file is served by the router and needs no GET route.",
    );
  });
}
