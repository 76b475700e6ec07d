import { parse } from "csv-parse/sync";
import { type Json, parseJson } from "../../domain/json.ts";
import { readJwt } from "./jwt.ts";

/** Rows of cells, the heading first. A stray quote or a row of another length makes it no CSV. */
function readCsv(text: string): Json | undefined {
  try {
    return parse(text, { bom: true });
  } catch {
    return undefined;
  }
}

const READERS: Record<string, (text: string) => Json | undefined> = { csv: readCsv, json: parseJson, jwt: readJwt };

/** What a text holds in one of these formats. Undefined when it is no such text. */
export const readAs = (format: string, value: Json | undefined): Json | undefined =>
  typeof value === "string" ? READERS[format]?.(value) : undefined;
