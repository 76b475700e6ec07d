import { messagesTable, wallBlueprint, wallFiles } from "./wall-app.ts";

/** The wall once more, kept in a Durable Object whose class one task writes and another adds to. */
export const objectBlueprint = {
  ...wallBlueprint,
  bindings: [
    {
      name: "WALL",
      kind: "durable_object",
      purpose: "Messages",
      class: "src/wall.js#Wall",
      parts: ["src/count.js#withCount"],
    },
  ],
  tables: [{ ...messagesTable, object: "WALL" }],
  files: [...wallBlueprint.files, { path: "src/wall.js", task: "store", purpose: "The object" }],
};

export const objectFiles = {
  store: {
    "migrations/WALL/0001_store.sql": `${wallFiles.store["migrations/0001_store.sql"]}-- Ends in a \`comment\`;\n`,
    "src/auth.js": wallFiles.store["src/auth.js"],
    "src/wall.js": `import { DurableObject } from "cloudflare:workers";

export class Wall extends DurableObject {
  pin(text) {
    this.ctx.storage.sql.exec("INSERT INTO messages (text) VALUES (?)", text);
  }

  list() {
    return this.ctx.storage.sql.exec("SELECT text FROM messages ORDER BY id DESC").toArray().map((row) => row.text);
  }
}
`,
    "src/messages.js": `import { json } from "./factory/http.js";

/** @type {Handler} */
export async function pin({ env, body }) {
  if (!body.text) return json({ error: "Write something" }, 400);
  await env.WALL.getByName("wall").pin(body.text);
  return json({ text: body.text }, 201);
}

/** @type {Handler} */
export async function list({ env }) {
  return json({ messages: await env.WALL.getByName("wall").list() });
}
`,
  },
  count: {
    "src/count.js": `import { json } from "./factory/http.js";

/** @param {typeof import("./wall.js").Wall} Base */
export const withCount = (Base) =>
  class extends Base {
    count() {
      return this.ctx.storage.sql.exec("SELECT COUNT(*) AS count FROM messages").one();
    }
  };

/** @type {Handler} */
export async function count({ env }) {
  return json(await env.WALL.getByName("wall").count());
}
`,
  },
};
