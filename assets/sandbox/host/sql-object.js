import { DurableObject } from "cloudflare:workers";

const MAX_ROW_BYTES = 2_000_000;
const ROW_WRITE = /^\s*(?:insert|update|delete|replace|with)\b/i;
const D1_LEDGER = "d1_migrations";
/** The one that src/factory/objects.js keeps in an app's objects. */
export const OBJECT_LEDGER = "_workerwright_migrations";

const quote = (name) => `"${name.replaceAll('"', '""')}"`;
const withoutComments = (sql) => sql.replace(/--.*|\/\*[\s\S]*?\*\//g, "").trim();
const plainCell = (cell) => (cell instanceof ArrayBuffer ? [...new Uint8Array(cell)] : cell);
const asObjects = ({ columns, rows }) =>
  rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));

/** A stored value as JSON, with nothing hidden from a search for text. */
function plainValue(value) {
  const replace = (_key, inner) => {
    if (inner instanceof Map || inner instanceof Set) return [...inner];
    if (inner instanceof ArrayBuffer || ArrayBuffer.isView(inner)) return [...new Uint8Array(inner.buffer ?? inner)];
    return typeof inner === "bigint" ? String(inner) : inner;
  };
  return JSON.parse(JSON.stringify(value, replace) ?? "null");
}

/** workerd's SQLite, which is also what D1 runs on. It backs a D1 binding, or reads a copy of an app's object. */
export class SqlObject extends DurableObject {
  #sql = this.ctx.storage.sql;

  #select(sql, params = []) {
    const cursor = this.#sql.exec(sql, ...params);
    const rows = [...cursor.raw()].map((row) => row.map(plainCell));
    return { columns: cursor.columnNames, rows, cursor };
  }

  #transaction(work, { keep }) {
    const undo = new Error("undo");
    let result;
    try {
      this.ctx.storage.transactionSync(() => {
        result = work();
        if (!keep) throw undo;
      });
    } catch (error) {
      if (error !== undo) throw error;
    }
    return result;
  }

  #counters() {
    return this.#sql.exec("SELECT total_changes() AS changes, last_insert_rowid() AS lastRowId").one();
  }

  #runStatement({ sql, params }, format) {
    const values = (params ?? []).map((value) => (Array.isArray(value) ? new Uint8Array(value).buffer : value));
    const bytes = values.reduce((sum, value) => sum + new Blob([value ?? ""]).size, 0);
    if (bytes > MAX_ROW_BYTES && ROW_WRITE.test(sql)) {
      throw new Error(`Production limit: a D1 row holds at most ${MAX_ROW_BYTES} bytes. Keep large values in R2.`);
    }
    const before = this.#counters();
    const { columns, rows, cursor } = this.#select(sql, values);
    const after = this.#counters();
    const meta = {
      duration: 0,
      changes: after.changes - before.changes,
      last_row_id: after.lastRowId,
      changed_db: cursor.rowsWritten > 0,
      size_after: this.#sql.databaseSize,
      rows_read: cursor.rowsRead,
      rows_written: cursor.rowsWritten,
    };
    const results = format === "ROWS_AND_COLUMNS" ? { columns, rows } : asObjects({ columns, rows });
    return { success: true, results, meta };
  }

  /** Answers as D1's service does: one transaction for the whole batch. */
  answer(queries, format, keep) {
    try {
      const statements = [queries].flat().filter(({ sql }) => withoutComments(sql) !== "");
      if (statements.length === 0) throw new Error("No SQL statements detected.");
      const run = () => statements.map((statement) => this.#runStatement(statement, format));
      return JSON.stringify(this.#transaction(run, { keep }));
    } catch (error) {
      return JSON.stringify({ success: false, error: error.message });
    }
  }

  /** Applies, each as a whole or not at all, the migrations that the ledger lacks. Returns the first failure. */
  migrate(migrations, ledger = D1_LEDGER) {
    this.#sql.exec(`CREATE TABLE IF NOT EXISTS ${ledger} (name TEXT PRIMARY KEY)`);
    const applied = new Set(this.#select(`SELECT name FROM ${ledger}`).rows.flat());
    for (const { name, sql } of migrations.filter((migration) => !applied.has(migration.name))) {
      try {
        this.ctx.storage.transactionSync(() => {
          // workerd refuses a script that ends in a comment or an empty statement, so one more is added.
          const ended = withoutComments(sql) === "" || withoutComments(sql).endsWith(";");
          this.#sql.exec(`${sql}\n${ended ? "" : ";"}INSERT INTO ${ledger} (name) VALUES (?)`, name);
          const [orphan] = this.#select("PRAGMA foreign_key_check").rows;
          if (orphan) throw new Error(`FOREIGN KEY constraint failed in the table ${orphan[0]}`);
        });
      } catch (error) {
        return { name, error: error.message };
      }
    }
    return {};
  }

  query(sql) {
    const read = () => {
      const result = this.#select(sql);
      if (result.cursor.rowsWritten > 0) throw new Error("Only statements that read are allowed here.");
      return asObjects(result);
    };
    try {
      if (!/^(?:select|with|explain|pragma|values)\b/i.test(withoutComments(sql))) {
        throw new Error("Only statements that read are allowed here.");
      }
      return { rows: this.#transaction(read, { keep: false }) };
    } catch (error) {
      return { error: error.message };
    }
  }

  tables() {
    const names = this.#select(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_cf_*' AND name NOT GLOB 'sqlite_*' AND name NOT IN (?, ?) ORDER BY name",
      [D1_LEDGER, OBJECT_LEDGER],
    ).rows.flat();
    return Object.fromEntries(
      names.map((name) => {
        const table = this.#select(`SELECT * FROM ${quote(name)}`);
        return [name, { columns: table.columns, rows: asObjects(table) }];
      }),
    );
  }

  /** A Durable Object's keys, and the rows of each table that has any. */
  contents() {
    const keys = [...this.ctx.storage.kv.list()].map(([key, value]) => [key, plainValue(value)]);
    const tables = Object.entries(this.tables()).filter(([, { rows }]) => rows.length > 0);
    return Object.fromEntries([...keys, ...tables.map(([name, { rows }]) => [name, rows])]);
  }
}
