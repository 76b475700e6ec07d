import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import { blankSql, findSqlClock, SQL_CLOCK_HINT } from "./sql-text.ts";
import { lineAt } from "./syntax.ts";

type Problem = { code: Code; offset: number; what: string; hint: string };

/** What would fail, or lose data, only once deployed. `earlier` holds the migrations that run before this one. */
export function lintMigration(path: string, sql: string, earlier: readonly string[] = []): Finding[] {
  const code = blankSql(sql, { keepStrings: false });
  const before = earlier.map((text) => blankSql(text, { keepStrings: false })).join(";\n");
  return [
    ...hasLfOnly(sql),
    ...hasStatement(code),
    ...triggersAreUpperCase(code),
    ...opensNoTransaction(code),
    ...dropsNoParent(before, code),
    ...readsNoClock(sql),
  ].map(({ code, offset, what, hint }) => ({
    code,
    message: `${path}:${lineAt(sql, offset)} ${what}.`,
    hint,
    file: path,
  }));
}

const TRIGGER = /\bCREATE\s+(?:TEMP\w*\s+)?TRIGGER\b.*?\b(BEGIN)\b.*?;\s*(END)\b/dgis;

function hasLfOnly(sql: string): Problem[] {
  const offset = sql.indexOf("\r");
  if (offset < 0) return [];
  const hint = "Save it with LF line ends: with CRLF, Cloudflare can cut a statement in the wrong place.";
  return [{ code: "migration_crlf", offset, what: "has CRLF line ends", hint }];
}

function hasStatement(code: string): Problem[] {
  if (/[^\s;]/.test(code)) return [];
  const hint = "D1 refuses such a migration. Write the statements, or delete the file if the schema does not change.";
  return [{ code: "migration_empty", offset: 0, what: "holds no SQL statement", hint }];
}

function triggersAreUpperCase(code: string): Problem[] {
  return [...code.matchAll(TRIGGER)]
    .filter((match) => match[1] !== "BEGIN" || match[2] !== "END")
    .map((match) => ({
      code: "migration_trigger_case",
      offset: match.indices?.[match[1] === "BEGIN" ? 2 : 1]?.[0] ?? match.index,
      what: "has a trigger whose begin or end is not in capitals",
      hint: "Write BEGIN and END. Lower case works locally, but fails when deployed.",
    }));
}

function opensNoTransaction(code: string): Problem[] {
  const outsideTriggers = code.replace(TRIGGER, (trigger) => "_".repeat(trigger.length));
  const match = /(?:^|;)\s*(BEGIN|COMMIT|END|ROLLBACK|SAVEPOINT|RELEASE)\b/di.exec(outsideTriggers);
  if (!match) return [];
  return [
    {
      code: "migration_transaction",
      offset: match.indices?.[1]?.[0] ?? 0,
      what: `uses ${match[1]}, which D1 refuses`,
      hint: "Remove the transaction statements. D1 already applies each migration as one transaction.",
    },
  ];
}

const NAME = '["`[]?(\\w+)["`\\]]?';
const TABLE_STATEMENT = new RegExp(
  `\\b(CREATE|ALTER|DROP)\\s+TABLE\\s+(?:IF\\s+(?:NOT\\s+)?EXISTS\\s+)?${NAME}([^;]*)`,
  "gi",
);
const ACTING_REFERENCE = new RegExp(
  `\\bREFERENCES\\s+${NAME}[^,]*?(?:\\([^)]*\\)[^,]*?)?\\bON\\s+DELETE\\s+(?:CASCADE|SET)\\b`,
  "gi",
);
const RENAME = new RegExp(`^\\s*RENAME\\s+TO\\s+${NAME}`, "i");

/** Dropping a table first deletes its rows, and D1 runs `ON DELETE` actions whatever the pragmas say. */
function dropsNoParent(before: string, code: string): Problem[] {
  let links: { child: string; parent: string }[] = [];
  let drops: { table: string; child: string; offset: number }[] = [];
  for (const match of `${before};${code}`.toLowerCase().matchAll(TABLE_STATEMENT)) {
    const [, verb, table = "", rest = ""] = match;
    const renamed = RENAME.exec(rest)?.[1];
    if (verb === "drop") {
      links = links.filter(({ child }) => child !== table);
      // Rows of a child that goes too are not lost by accident.
      drops = drops.filter(({ child }) => child !== table);
      const offset = match.index - before.length - 1;
      drops.push(...links.filter(({ parent }) => parent === table).map(({ child }) => ({ table, child, offset })));
    } else if (renamed) {
      const rename = (name: string): string => (name === table ? renamed : name);
      links = links.map(({ child, parent }) => ({ child: rename(child), parent: rename(parent) }));
    } else {
      links.push(...[...rest.matchAll(ACTING_REFERENCE)].map(([, parent = ""]) => ({ child: table, parent })));
    }
  }
  return drops
    .filter(({ offset }) => offset >= 0)
    .map(({ table, child, offset }) => ({
      code: "migration_drops_parent",
      offset,
      what: `drops ${table}, which runs the ON DELETE action on every row of ${child}`,
      hint:
        "No pragma prevents that on D1. Use ALTER TABLE to add, rename or drop a column. If you must rebuild, " +
        `copy ${child} aside, drop it first, and create and fill it again afterwards.`,
    }));
}

function readsNoClock(sql: string): Problem[] {
  const clock = findSqlClock(sql);
  if (!clock) return [];
  return [{ code: "sql_clock", offset: clock.offset, what: `reads SQL's clock (${clock.text})`, hint: SQL_CLOCK_HINT }];
}
