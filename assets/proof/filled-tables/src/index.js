// Runs one migration on tables that all hold rows. It is a Worker so that a model's SQL never runs on the host.
import { DurableObject } from "cloudflare:workers";

const ROWS = [1, 2];
const quoted = (name) => `"${name.replaceAll('"', '""')}"`;

export class Database extends DurableObject {
  #all(sql, ...values) {
    return this.ctx.storage.sql.exec(sql, ...values).toArray();
  }

  #tables() {
    return this.#all("PRAGMA table_list")
      .filter(({ name, type }) => type === "table" && !/^(sqlite_|_cf_|__)/.test(name))
      .map(({ name }) => name);
  }

  /** Row n holds n in every column, so each reference finds its parent. */
  #fill() {
    const triggers = this.#all("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'");
    for (const { name } of triggers) this.#all(`DROP TRIGGER ${quoted(name)}`);
    this.#all("PRAGMA defer_foreign_keys = on; PRAGMA ignore_check_constraints = on");
    for (const table of this.#tables()) {
      const columns = this.#all(`PRAGMA table_info(${quoted(table)})`);
      const names = columns.map(({ name }) => quoted(name)).join();
      for (const row of ROWS) {
        const values = columns.map(({ type }) => (/BLOB/i.test(type) ? `CAST(${row} AS BLOB)` : row)).join();
        this.#all(`INSERT OR IGNORE INTO ${quoted(table)} (${names}) VALUES (${values})`);
      }
    }
    for (const { sql } of triggers) this.#all(sql);
  }

  /** For each table, how many rows it has, and how many of them point at a parent through each column. */
  #census() {
    return Object.fromEntries(
      this.#tables().map((table) => {
        const count = (where) => this.#all(`SELECT count(*) AS n FROM ${quoted(table)} WHERE ${where}`)[0].n;
        const columns = this.#all(`PRAGMA table_info(${quoted(table)})`);
        const references = this.#all(`PRAGMA foreign_key_list(${quoted(table)})`).map(({ from }) => {
          const unset = columns.find(({ name }) => name === from)?.dflt_value ?? "NULL";
          return [from, count(`${quoted(from)} IS NOT NULL AND ${quoted(from)} IS NOT (${unset})`)];
        });
        return [table, { rows: count("1"), references: Object.fromEntries(references) }];
      }),
    );
  }

  /** A census before the first part, and one after each. */
  run({ earlier, parts }) {
    const censuses = [];
    try {
      // Never committed, so that the made-up rows need not satisfy deferred constraints.
      this.ctx.storage.transactionSync(() => {
        for (const sql of earlier) this.#all(sql);
        this.#fill();
        censuses.push(this.#census());
        for (const sql of parts) {
          this.#all(sql);
          censuses.push(this.#census());
        }
        throw new Error("finished");
      });
    } catch (error) {
      return censuses.length > parts.length ? { censuses } : { error: error.message };
    }
  }
}

export default {
  async fetch(request, env) {
    return Response.json(await env.DATABASE.get(env.DATABASE.newUniqueId()).run(await request.json()));
  },
};
