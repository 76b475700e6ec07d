import { isDeepStrictEqual } from "node:util";

/** An artifact that a model sends in parts and mends in parts. Nothing in it is validated yet. */
export type Draft = Record<string, unknown>;

/** Some of a draft's fields, and the items to take out of its lists, as `list:key`. */
export type Part = Draft & { remove?: string[] | undefined };

/** For each list whose items are replaced one by one, the field that names an item. */
export type ListKeys = Readonly<Record<string, string>>;

export const PLAN_KEYS: ListKeys = { requirements: "id", questions: "id", tasks: "id" };
export const SUITE_KEYS: ListKeys = { files: "path", scenarios: "id", harmless: "id", untestable: "id" };
export const REVIEW_KEYS: ListKeys = { items: "subject" };
export const BLUEPRINT_KEYS: ListKeys = {
  bindings: "name",
  tables: "name",
  secrets: "name",
  schemes: "name",
  routes: "id",
  triggers: "id",
  pages: "id",
  waivers: "probe",
  libraries: "name",
  files: "path",
};

export const listIn = (draft: Draft, field: string): unknown[] => (Array.isArray(draft[field]) ? draft[field] : []);

export function keyOf(item: unknown, key: string): string | undefined {
  const value = typeof item === "object" && item !== null ? (item as Draft)[key] : undefined;
  return typeof value === "string" ? value : undefined;
}

/** Items replace those with the same key and keep their place. Other fields are replaced whole; null clears one. */
export function mergePart(draft: Draft, { remove = [], ...fields }: Part, keys: ListKeys): Draft {
  const merged: Draft = { ...draft };
  for (const [field, value] of Object.entries(fields)) {
    if (value === null) delete merged[field];
    else if (value !== undefined && !Object.hasOwn(keys, field)) merged[field] = value;
  }
  for (const [list, key] of Object.entries(keys)) {
    if (!(list in draft) && fields[list] === undefined) continue;
    const items = new Map<unknown, unknown>();
    // An item with no key could never be replaced or removed, so it lasts only until the next part.
    for (const item of listIn(draft, list)) {
      const name = keyOf(item, key);
      if (name !== undefined && !remove.includes(`${list}:${name}`)) items.set(name, item);
    }
    for (const item of listIn(fields, list)) items.set(keyOf(item, key) ?? Symbol(), item);
    merged[list] = [...items.values()];
  }
  return merged;
}

/** The smallest part that turns `before` into `after`. */
export function partBetween(before: Draft, after: Draft, keys: ListKeys): Part {
  const part: Part = {};
  const remove: string[] = [];
  for (const field of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const key = keys[field];
    if (key === undefined) {
      if (!isDeepStrictEqual(before[field], after[field])) part[field] = after[field] ?? null;
      continue;
    }
    const earlier = new Map(listIn(before, field).map((item) => [keyOf(item, key), item]));
    const later = listIn(after, field);
    const changed = later.filter((item) => !isDeepStrictEqual(earlier.get(keyOf(item, key)), item));
    if (changed.length > 0) part[field] = changed;
    for (const item of later) earlier.delete(keyOf(item, key));
    remove.push(...[...earlier.keys()].map((name) => `${field}:${name}`));
  }
  return remove.length > 0 ? { ...part, remove } : part;
}

/** What a part touches, as `list:key` for items and a bare name for other fields. */
export function namesIn({ remove = [], ...fields }: Part, keys: ListKeys): string[] {
  const sent = Object.keys(fields).flatMap((field) => {
    const key = keys[field];
    return key === undefined ? [field] : listIn(fields, field).map((item) => `${field}:${keyOf(item, key)}`);
  });
  return [...sent, ...remove];
}
