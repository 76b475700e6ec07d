import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import { blankSql, findSqlClock, SQL_CLOCK_HINT } from "./sql-text.ts";
import { lineAt } from "./syntax.ts";

type Problem = { code: Code; offset: number; what: string; hint: string };

/** What would fail only once deployed. */
export function lintMigration(path: string, sql: string): Finding[] {
  const code = blankSql(sql, { keepStrings: false });
  return [
    ...hasLfOnly(sql),
    ...hasStatement(code),
    ...triggersAreUpperCase(code),
    ...triggersHoldNoBareCase(code),
    ...opensNoTransaction(code),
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

/** Cloudflare takes the END of a CASE for the end of the trigger, unless brackets enclose it. */
function triggersHoldNoBareCase(code: string): Problem[] {
  return [...code.matchAll(TRIGGER)].flatMap((trigger): Problem[] => {
    const body = trigger.indices?.[1]?.[1] ?? trigger.index;
    let depth = 0;
    for (const token of code.slice(body, trigger.index + trigger[0].length).matchAll(/"[^"]*"|[()]|\bCASE\b/gi)) {
      if (token[0] === "(") depth += 1;
      else if (token[0] === ")") depth -= 1;
      else if (depth === 0 && !token[0].startsWith('"')) {
        const what = "has a bare CASE inside a trigger, which works locally but fails when deployed";
        const hint = "Put it in brackets, as (CASE … END), or write SELECT RAISE(ABORT, '…') WHERE … instead.";
        return [{ code: "migration_trigger_bare_case", offset: body + token.index, what, hint }];
      }
    }
    return [];
  });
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

function readsNoClock(sql: string): Problem[] {
  const clock = findSqlClock(sql);
  if (!clock) return [];
  return [{ code: "sql_clock", offset: clock.offset, what: `reads SQL's clock (${clock.text})`, hint: SQL_CLOCK_HINT }];
}
