import { outcome } from "./outcome.js";

/** Timings and the file's size differ between any two databases. */
const steady = ({ results, success, meta }) => ({
  results,
  success,
  changes: meta.changes,
  changedDb: meta.changed_db,
  rowsWritten: meta.rows_written,
});

export const d1 = {
  async "values keep their types"({ DB }) {
    await DB.exec("CREATE TABLE cells (value)");
    const values = [1, 1.5, 2 ** 53 - 1, true, "ж😀", "", null, new Uint8Array([0, 255]).buffer];
    await DB.batch(values.map((value) => DB.prepare("INSERT INTO cells VALUES (?)").bind(value)));
    return DB.prepare("SELECT value, typeof(value) FROM cells").raw();
  },
  "a value that D1 cannot hold is refused": ({ DB }) =>
    Promise.all([undefined, {}, 1n].map((value) => outcome(() => DB.prepare("SELECT ?").bind(value).first()))),
  async "a write reports its changes and its row"({ DB }) {
    await DB.exec("CREATE TABLE counted (id INTEGER PRIMARY KEY, n)");
    const inserted = await DB.prepare("INSERT INTO counted (n) VALUES (1), (2) RETURNING id").run();
    const none = await DB.prepare("UPDATE counted SET n = 3 WHERE id = 9").run();
    const deleted = await DB.prepare("DELETE FROM counted WHERE n > 0").run();
    return [inserted.meta.last_row_id, ...[inserted, none, deleted].map(steady)];
  },
  async "first, raw and all read the same rows"({ DB }) {
    const rows = DB.prepare("SELECT 1 AS a, 2 AS a, 'x' AS b");
    const empty = DB.prepare("SELECT 1 AS a WHERE 0");
    return [
      await rows.first(),
      await rows.first("b"),
      await outcome(() => rows.first("c")),
      await rows.raw({ columnNames: true }),
      steady(await rows.all()),
      await empty.first(),
      await empty.raw({ columnNames: true }),
    ];
  },
  async "a batch that fails leaves nothing"({ DB }) {
    await DB.exec("CREATE TABLE names (name TEXT UNIQUE)");
    const insert = DB.prepare("INSERT INTO names VALUES ('one')");
    return [await outcome(() => DB.batch([insert, insert])), await DB.prepare("SELECT * FROM names").raw()];
  },
  async "foreign keys hold, and cascade"({ DB }) {
    await DB.exec("CREATE TABLE parents (id INTEGER PRIMARY KEY)");
    await DB.exec("CREATE TABLE children (parent NOT NULL REFERENCES parents ON DELETE CASCADE)");
    const orphan = await outcome(() => DB.prepare("INSERT INTO children VALUES (1)").run());
    await DB.exec("INSERT INTO parents VALUES (1)\nINSERT INTO children VALUES (1)");
    return [orphan, steady(await DB.prepare("DELETE FROM parents WHERE id = 1").run())];
  },
  "faults have the same words": ({ DB }) =>
    Promise.all(
      ["SELEC 1", "SELECT * FROM missing", "SELECT ?", "BEGIN", "-- nothing", "ATTACH 'x' AS y"].map((sql) =>
        outcome(async () => steady(await DB.prepare(sql).all())),
      ),
    ),
  "a statement binds 100 values at most": ({ DB }) =>
    Promise.all(
      [100, 101].map((count) =>
        outcome(() =>
          DB.prepare(`SELECT 1 IN (${Array(count).fill("?")}) AS found`)
            .bind(...Array(count).fill(1))
            .first(),
        ),
      ),
    ),
  "a long LIKE pattern is refused": ({ DB }) =>
    outcome(() => DB.prepare("SELECT 'a' LIKE ?").bind("a".repeat(51)).first()),
  async "JSON and full-text search are there"({ DB }) {
    await DB.exec("CREATE VIRTUAL TABLE pages USING fts5(body)\nINSERT INTO pages VALUES ('green tea'), ('coffee')");
    return [
      await DB.prepare("SELECT body FROM pages WHERE pages MATCH 'tea'").raw(),
      await DB.prepare("SELECT value FROM json_each(?)").bind('[1,"a"]').raw(),
    ];
  },
  async "a session reads its own write"({ DB }) {
    await DB.exec("CREATE TABLE seen (n)");
    const session = DB.withSession("first-primary");
    await session.prepare("INSERT INTO seen VALUES (1)").run();
    return [await session.prepare("SELECT n FROM seen").first(), typeof session.getBookmark()];
  },
};
