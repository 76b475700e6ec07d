import { FactoryError } from "../domain/errors.ts";

const QUOTED_OR_COMMENT = /'(?:[^']|'')*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*.*?(?:\*\/|$)/gs;

const refusal = (why: string): FactoryError =>
  new FactoryError("input", {
    code: "not_read_only",
    message: `Only one SELECT can be run on a live database, and this ${why}.`,
    hint: "For a table's columns, use SELECT * FROM pragma_table_info('name'). To change data, write a migration.",
  });

/**
 * One page of a user's query, as a text that cannot write: it starts with SELECT and holds no semicolon, even in a
 * string. So it is one read, however the server splits statements. The other checks only give better messages.
 */
export function readOnlyPage(sql: string, { limit, offset }: { limit: number; offset: number }): string {
  const query = sql
    .replace(QUOTED_OR_COMMENT, (text) => {
      if (/^(--|\/\*)/.test(text)) return " ";
      return text.startsWith("'") && text.includes(";") ? `(${text.replaceAll(";", "' || char(59) || '")})` : text;
    })
    .trim()
    .replace(/(?<![;\s])[;\s]+$/, "");
  if (query.includes(";")) throw refusal("has several statements");
  const words = query.replace(QUOTED_OR_COMMENT, " ");
  const writes = /\b(INSERT\s+(OR\s+\w+\s+)?INTO|REPLACE\s+INTO|DELETE\s+FROM|UPDATE)\b/i;
  // pragma_optimize is the one table-valued pragma that writes.
  if (!/^(SELECT|WITH|VALUES)\b/i.test(words) || writes.test(words) || /pragma_optimize/i.test(query)) {
    throw refusal("is something else");
  }
  return `SELECT * FROM (${query}) LIMIT ${limit} OFFSET ${offset}`;
}
