import type { Field, Route } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/json.ts";
import type { RequestSpec } from "../../domain/scenario.ts";
import { fieldAt } from "../../rules/probes/fields.ts";
import { variablesIn } from "../../rules/probes/steps.ts";
import { splitRequestLine } from "../../rules/scenario/steps.ts";
import { asText, isRecord, valueAt } from "../../rules/scenario/templates.ts";
import { type ResolvedRequest, withBody } from "../scenario/request.ts";
import { type FieldValue, fieldsOf, isUpload, paramsOf, queryOf, withFields, withParams, withQuery } from "./alter.ts";
import { type ProbeContext, startsOf } from "./probe.ts";
import type { Sent } from "./transcript.ts";

/** A place in a request that can hold a value. In a JSON body the name is dotted, as in `items.0.id`. */
export type Place = {
  in: "path" | "query" | "body";
  name: string;
  /** The way to it in a JSON body, as a key may itself have a dot. By default, the parts of the name. */
  keys?: readonly string[];
};

export type Slot = Place & { value: FieldValue; field?: Field };

export type BodySlot = Slot & { field: Field };

const isContainer = (value: unknown): value is Json[] | Record<string, Json> =>
  Array.isArray(value) || (isRecord(value) && !isUpload(value));

/** Every value of the body, each object and list before what it holds. */
export function bodyNodes(request: ResolvedRequest, route: Route | undefined): BodySlot[] {
  const declared = route?.body?.kind === "raw" ? [] : (route?.body?.fields ?? []);
  const nodesAt = (keys: string[], value: FieldValue): BodySlot[] => [
    { in: "body", name: keys.join("."), keys, value, field: fieldAt(declared, keys, value) },
    ...(isContainer(value) ? Object.entries(value).flatMap(([key, inner]) => nodesAt([...keys, key], inner)) : []),
  ];
  return fieldsOf(request).flatMap(([name, value]) => nodesAt([name], value));
}

/** The body's strings, numbers, truth values, nulls and files, however deep they lie. */
export const bodySlots = (request: ResolvedRequest, route: Route | undefined): BodySlot[] =>
  bodyNodes(request, route).filter(({ value }) => !isContainer(value));

const decoded = (text: string): string =>
  new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get("v") ?? "";

export const slotsOf = (request: ResolvedRequest, route: Route): Slot[] => [
  ...paramsOf(route, request).map(([name, value]): Slot => ({ in: "path", name, value: decoded(value) })),
  ...[...queryOf(request)].map(([name, value]): Slot => ({ in: "query", name, value })),
  ...bodySlots(request, route),
];

function withValueAt(root: Json | undefined, [key, ...rest]: readonly string[], value?: Json): Json | undefined {
  if (key === undefined) return value;
  const inner = withValueAt(valueAt(root, [key]), rest, value);
  const list = root === undefined && key === "0" ? [] : root;
  if (Array.isArray(list)) return list.toSpliced(Number(key), 1, ...(inner === undefined ? [] : [inner]));
  const entries = Object.entries({ ...(isRecord(root) && root), [key]: inner });
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

/** Sets or adds a value of the body, and signs the body anew. Undefined takes the value out. */
export function withBodySlot(
  request: ResolvedRequest,
  place: Omit<Place, "in"> & { value?: FieldValue },
  value: FieldValue | undefined,
): ResolvedRequest {
  const { body } = request;
  if (body.kind !== "form" && body.kind !== "multipart") {
    const root = body.kind === "json" ? (body.value as Json) : {};
    return withBody(request, {
      kind: "json",
      value: withValueAt(root, place.keys ?? place.name.split("."), value as Json),
    });
  }
  // A form may repeat a name.
  const fields = fieldsOf(request);
  const same = fields.findIndex(([name, old]) => name === place.name && old === place.value);
  const index = same < 0 ? fields.findIndex(([name]) => name === place.name) : same;
  if (value === undefined)
    return withFields(
      request,
      fields.filter(([name]) => name !== place.name),
    );
  return withFields(request, fields.toSpliced(index < 0 ? fields.length : index, 1, [place.name, value]));
}

export function withSlot(
  request: ResolvedRequest,
  route: Route,
  place: Place,
  value: FieldValue | undefined,
): ResolvedRequest {
  if (place.in === "body") return withBodySlot(request, place, value);
  const text = value === undefined || isUpload(value) ? undefined : asText(value);
  if (place.in === "query") return withQuery(request, place.name, text);
  return withParams(route, request, [[place.name, encodeURIComponent(text ?? "")]]);
}

export const isSamePlace = (a: Place, b: Place): boolean => a.in === b.in && a.name === b.name;

/** The saved values that a step writes into a place of its query or body. */
export function variablesAt({ http, json, form, multipart }: RequestSpec, place: Place): string[] {
  const query = new URLSearchParams(splitRequestLine(http).target.replace(/^[^?]*/, ""));
  return variablesIn(
    place.in === "query" ? query.get(place.name) : valueAt(json ?? form ?? multipart, place.keys ?? []),
  );
}

/** The slots that name a record: the path's parameters, and whatever else holds a value that the app gave out. */
export const idsOf = ({ request, spec }: Pick<Sent, "request" | "spec">, route: Route): Slot[] =>
  slotsOf(request, route).filter((slot) => slot.in === "path" || variablesAt(spec, slot).length > 0);

/** The route's successful request with the most kinds of field, the cheapest to reach among equals. */
export function fullestStart(context: ProbeContext, route: Route): Sent | undefined {
  const kinds = ({ request }: Sent): number => new Set(bodyNodes(request, route).map(({ field }) => field.name)).size;
  return startsOf(context, route).sort((a, b) => kinds(b) - kinds(a))[0];
}
