import { isInternalTable } from "../blueprint/schema-columns.ts";
import { clip } from "../scenario/matchers.ts";
import { isRecord } from "../scenario/templates.ts";
import type { Stored } from "../storage-loss.ts";

export type Fields = Record<string, unknown>;

/** A row, a key or an object. `place` names its like: a table, or the keys with one prefix. */
export type Item = { store: keyof Stored; place: string; key: string; fields: Fields };

/** `fields` are as the item was left, or as it last was. `columns` are those that a change touched. */
export type Change = Item & { action: "added" | "changed" | "removed"; before: Fields; columns: string[] };

function fieldsOf(value: unknown): Fields {
  if (typeof value !== "string") return isRecord(value) ? value : { value };
  try {
    const parsed: unknown = JSON.parse(value);
    return isRecord(parsed) ? parsed : { value: parsed };
  } catch {
    return { value };
  }
}

const prefixOf = (key: string): string => /^[a-z_-]{1,24}[:/]/i.exec(key)?.[0] ?? "";

/** A dump has no row ids, so a row is known by its first column. */
const rowItems = (store: Item["store"], place: string, rows: readonly Fields[], owner = ""): Item[] =>
  rows.map((fields) => ({ store, place, key: owner + String(Object.values(fields)[0]), fields }));

function objectItems(binding: string, id: string, contents: unknown): Item[] {
  return Object.entries(fieldsOf(contents)).flatMap(([key, value]): Item[] => {
    const place = `${binding} ${/^[a-z_]{1,24}$/i.test(key) ? key : prefixOf(key)}`.trim();
    if (Array.isArray(value) && value.every(isRecord)) return rowItems("durableObjects", place, value, `${id} `);
    return [{ store: "durableObjects", place, key: `${id} ${key}`, fields: fieldsOf(value) }];
  });
}

export function itemsIn(stored: Stored): Item[] {
  const keyed = (store: "kv" | "r2"): Item[] =>
    Object.entries(stored[store]).flatMap(([binding, entries]) =>
      Object.entries(entries).map(([key, value]) => ({
        store,
        place: `${binding} ${prefixOf(key)}`.trim(),
        key,
        fields: fieldsOf(value),
      })),
    );
  return [
    ...Object.values(stored.d1)
      .flatMap((tables) => Object.entries(tables))
      .flatMap(([name, { rows }]) => (isInternalTable(name) ? [] : rowItems("d1", name, rows))),
    ...keyed("kv"),
    ...keyed("r2"),
    ...Object.entries(stored.durableObjects).flatMap(([binding, objects]) =>
      Object.entries(objects).flatMap(([id, contents]) => objectItems(binding, id, contents)),
    ),
  ];
}

function without(items: readonly Item[], others: readonly Item[]): Item[] {
  const left = Map.groupBy(others, (item) => JSON.stringify(item));
  return items.filter((item) => !left.get(JSON.stringify(item))?.pop());
}

const differing = (before: Fields, after: Fields): string[] =>
  Object.keys({ ...before, ...after }).filter((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));

export function changesBetween(earlier: Stored, later: Stored): Change[] {
  const [before, after] = [itemsIn(earlier), itemsIn(later)];
  const gone = without(before, after);
  const written = without(after, before).map((item): Change => {
    const index = gone.findIndex(({ place, key }) => place === item.place && key === item.key);
    const [old] = index < 0 ? [] : gone.splice(index, 1);
    if (!old) return { ...item, action: "added", before: {}, columns: Object.keys(item.fields) };
    return { ...item, action: "changed", before: old.fields, columns: differing(old.fields, item.fields) };
  });
  return [
    ...written,
    ...gone.map((item): Change => ({ ...item, action: "removed", before: item.fields, columns: [] })),
  ];
}

export const placeName = ({ store, place }: Item): string => (store === "d1" ? `the table ${place}` : place);

export function describeChange(change: Change): string {
  const { action, fields, before, columns, store, key } = change;
  const show = (value: unknown, length: number): string => clip(JSON.stringify(value ?? null), length);
  if (action === "changed") {
    const moves = columns.map((name) => `${name} went from ${show(before[name], 60)} to ${show(fields[name], 60)}`);
    return `in ${placeName(change)}, ${moves.join(", ")}`;
  }
  const what = store === "kv" || store === "r2" ? `the key ${clip(key, 80)}` : show(fields, 200);
  return `${placeName(change)} ${action === "added" ? "gained" : "lost"} ${what}`;
}
