import { isObject, nestsTooDeep, parseJson } from "../domain/json.ts";
import type { PlainSchema } from "./tool-schema.ts";

/**
 * Undoes two habits of models, neither of which changes what they meant: a list or object sent as a string of JSON,
 * and null for a field that may be left out. Where the schema allows text, as for a file's content, text stays text.
 */
export function decodeInput(value: unknown, schema: PlainSchema): unknown {
  return decode(value, [schema]);
}

/** `schemas` are all that the value may match: in a union, a field can have several. */
function decode(value: unknown, schemas: PlainSchema[]): unknown {
  const options = schemas.flatMap((schema) => schema.anyOf ?? [schema]);
  if (options.length === 0 || allows(options, undefined)) return value;
  if (typeof value === "string") {
    if (allows(options, "string")) return value;
    const parsed = parseJson(value);
    const wanted = Array.isArray(parsed) ? allows(options, "array") : isObject(parsed) && allows(options, "object");
    return wanted && !nestsTooDeep(parsed) ? decode(parsed, options) : value;
  }
  if (Array.isArray(value)) {
    const items = options.flatMap((option) => option.items ?? []);
    return value.map((item) => decode(item, items));
  }
  return isObject(value) ? decodeFields(value, options) : value;
}

function decodeFields(value: Record<string, unknown>, options: PlainSchema[]): Record<string, unknown> {
  const objects = options.filter((option) => option.type === "object");
  const fields = Object.entries(value).flatMap(([key, field]) => {
    const schemas = objects.flatMap((object) => fieldSchema(object, key) ?? []);
    const optional = objects.every((object) => object.properties && !object.required?.includes(key));
    const kinds = schemas.flatMap((schema) => schema.anyOf ?? [schema]);
    const nullable = kinds.length === 0 || allows(kinds, "null") || allows(kinds, undefined);
    return field === null && optional && !nullable ? [] : [[key, decode(field, schemas)]];
  });
  return Object.fromEntries(fields);
}

function fieldSchema({ properties, additionalProperties }: PlainSchema, key: string): PlainSchema | undefined {
  if (properties && Object.hasOwn(properties, key)) return properties[key];
  return additionalProperties === true ? {} : additionalProperties;
}

/** A schema with no type allows anything. */
const allows = (options: PlainSchema[], type: string | undefined): boolean =>
  options.some((option) => option.type === type);
