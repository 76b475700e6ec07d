import type { Route } from "../../domain/blueprint.ts";
import { keysOf } from "../../rules/probes/fields.ts";
import {
  liveMarkupIn,
  MALFORMED_JSON,
  MARKUP,
  misshapen,
  ODD_TEXTS,
  oddValues,
  showsInternals,
} from "../../rules/probes/values.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { type FullResponse, type ResolvedRequest, withBody } from "../scenario/request.ts";
import { fieldsOf, paramsOf, queryOf, withHeaders, withParams, withQuery } from "./alter.ts";
import { tryApart } from "./apart.ts";
import { type Alteration, NO_START, type Probe, type ProbeContext, type ProbeKind, replay, startsOf } from "./probe.ts";
import { type BodySlot, bodyNodes, fullestStart, withBodySlot } from "./slots.ts";
import { isRead } from "./transcript.ts";

type Body = NonNullable<Route["body"]>;

/** Beyond this, sending a body that is too large costs more than it shows. */
const LARGEST_BODY = 32 * 1024 * 1024;

const FORM_TYPES = { form: "application/x-www-form-urlencoded", multipart: "multipart/form-data; boundary=x" };

/** A route may declare a 502 or 503 for a service that it depends on. Nothing excuses a 500. */
export function crashIn({ status, text }: FullResponse, route: Route | undefined): string | undefined {
  if (status === 500 || (status > 500 && !route?.statuses.includes(status)))
    return "no 5xx: refuse it with a 4xx, or cope with it";
  return showsInternals(text) ? "an answer that shows no stack trace and no database error" : undefined;
}

export const injectedInto = ({ headers, text }: FullResponse): string | undefined =>
  headers["content-type"]?.includes("text/html") && !headers["content-disposition"]?.startsWith("attachment")
    ? liveMarkupIn(text)
    : undefined;

const copes =
  (route: Route): Alteration["judge"] =>
  (response) => {
    const injected = injectedInto(response);
    return crashIn(response, route) ?? (injected && `the value escaped in the page, which has: ${injected}`);
  };

const refuses =
  (route: Route): Alteration["judge"] =>
  (response) =>
    crashIn(response, route) ?? (response.status < 300 ? "a 4xx" : undefined);

function badInputProbes(context: ProbeContext): Probe[] {
  return context.routes.flatMap((route): Probe[] => {
    const sentKeys = startsOf(context, route).flatMap(({ request }) => [...queryOf(request).keys()]);
    const describedKeys = [...route.does.matchAll(/[?&](\w+)=/g)].map(([, key = ""]) => key);
    const queryKeys = [...new Set([...sentKeys, ...(route.method === "GET" ? describedKeys : [])])];
    if (!route.body && !route.path.includes("/:") && queryKeys.length === 0) return [];
    const start = fullestStart(context, route);
    if (!start) return [{ subject: route.id, route: route.id, run: NO_START }];
    const run: Probe["run"] = (underTest) =>
      replay(underTest, start, async (playback, request) => {
        const body = isRead(request) ? undefined : route.body;
        const attempts = [
          ...(body ? unacceptableBodies(route, body, request) : []),
          ...oddAddresses(route, request, queryKeys),
          ...(body && body.kind !== "raw" && fieldsOf(request).length > 0 ? oddFields(route, body, request) : []),
        ];
        return {
          breaches: await tryApart(playback, attempts),
          held: `It coped with ${attempts.length} bad requests.`,
        };
      });
    return [{ subject: route.id, route: route.id, run }];
  });
}

/** One value for each kind of field, since a list's items are all alike. */
const firstOfEach = (nodes: readonly BodySlot[]): BodySlot[] =>
  nodes.filter(({ field }, index) => nodes.findIndex((other) => other.field.name === field.name) === index);

function unacceptableBodies(route: Route, { kind, maxBytes }: Body, request: ResolvedRequest): Alteration[] {
  const type =
    kind === "json" ? "application/json" : kind === "raw" ? request.headers["content-type"] : FORM_TYPES[kind];
  const raw = (bytes: Uint8Array): ResolvedRequest =>
    withHeaders(withBody(request, { kind: "raw", bytes }), { "content-type": type });
  // A form may answer a mistake by showing itself again.
  const judge = kind === "json" ? refuses(route) : copes(route);
  const malformed = kind === "json" ? MALFORMED_JSON : kind === "raw" ? [] : ["", "%=%&--x"];
  const oversized = (): Alteration => ({
    change: `a body one byte over the limit of ${maxBytes}`,
    request: raw(Buffer.alloc(maxBytes + 1, "x")),
    judge: refuses(route),
    mayHangUp: true,
  });
  return [
    ...malformed.map((text) => ({ change: "a malformed body", request: raw(Buffer.from(text)), judge })),
    ...firstOfEach(bodyNodes(request, route))
      // A list may lose one item and still have what it needs.
      .filter(({ field }) => field.required && !field.name.endsWith("[]"))
      .map((node) => ({
        change: `without ${node.name}, which is required`,
        request: withBodySlot(request, node, undefined),
        judge,
      })),
    ...(maxBytes <= LARGEST_BODY ? [oversized()] : []),
  ];
}

function oddAddresses(route: Route, request: ResolvedRequest, queryKeys: readonly string[]): Alteration[] {
  const judge = copes(route);
  const texts = [...ODD_TEXTS, MARKUP];
  return [
    ...paramsOf(route, request).flatMap(([name]) =>
      texts.map((text) => ({
        change: `an odd :${name} in the path`,
        request: withParams(route, request, [[name, encodeURIComponent(text)]]),
        judge,
      })),
    ),
    ...queryKeys.flatMap((key) =>
      ["", ...texts].map((text) => ({
        change: `an odd ${key} in the query`,
        request: withQuery(request, key, text),
        judge,
      })),
    ),
  ];
}

function oddFields(route: Route, { fields }: Body, request: ResolvedRequest): Alteration[] {
  const inForm = request.body.kind !== "json";
  const sent = firstOfEach(bodyNodes(request, route));
  const unsent = fields
    .filter((field) => !sent.some((node) => node.field === field))
    .map((field) => ({ name: field.name, keys: keysOf(field.name), field, value: undefined }));
  const tries = [...sent, ...unsent].map((node) =>
    [...oddValues(node.field, inForm), ...misshapen(node.value), ...(node.value === undefined ? [] : [undefined])].map(
      (value) => ({
        change: value === undefined ? `without ${node.name}` : `${node.name} set to ${clip(JSON.stringify(value), 40)}`,
        request: withBodySlot(request, node, value),
        judge: copes(route),
      }),
    ),
  );
  // Each field has its turn before any gets its next, milder value.
  const rounds = Math.max(0, ...tries.map(({ length }) => length));
  return Array.from({ length: rounds }, (_, round) => tries.flatMap((values) => values[round] ?? [])).flat();
}

export const badInput: ProbeKind = {
  name: "bad_input",
  rule: "Bad input never causes a 5xx or shows internals.",
  remedy:
    "Check presence, form and length before use, also of path parameters and query values, and answer with a 4xx.",
  derive: badInputProbes,
};
