import { fail, failFields } from "./errors.js";
import { pageOf } from "./factory/cursors.js";
import { HttpError, json } from "./factory/http.js";
import { checkTool, checkTransfer } from "./validate.js";

const MAX_TOOLS = 500;
const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 100;

const TOOL_COLUMNS = "id, name, condition, value_cents AS valueCents, notes, created_at AS createdAt";

/** The column behind each field that a change may set. */
const EDITABLE_COLUMNS = { name: "name", condition: "condition", valueCents: "value_cents", notes: "notes" };

const BAD_LIMIT = { field: "limit", message: `limit must be a whole number from 1 to ${MAX_PAGE_SIZE}.` };
const BAD_CURSOR = { field: "cursor", message: "cursor must be the nextCursor of an earlier page." };

/** @type {Handler} */
export async function addTool({ env, body, auth }) {
  const { values, problems } = checkTool(body, { partial: false });
  if (problems.length > 0) return failFields(problems);

  const { name, condition, valueCents, notes } = values;
  const tool = await env.DB.prepare(
    `INSERT INTO tools (id, owner_id, name, condition, value_cents, notes, created_at)
     SELECT ?, ?, ?, ?, ?, ?, ?
     WHERE (SELECT COUNT(*) FROM tools WHERE owner_id = ?) < ?
     RETURNING ${TOOL_COLUMNS}`,
  )
    .bind(crypto.randomUUID(), auth.userId, name, condition, valueCents, notes, Date.now(), auth.userId, MAX_TOOLS)
    .first();
  return tool ? json(tool, 201) : fail(409, `You can own at most ${MAX_TOOLS} tools.`);
}

/** @type {Handler} */
export async function listTools({ env, url, auth }) {
  const problems = [];
  const address = new URL(url);
  if (!isValidLimit(address.searchParams.get("limit"))) {
    problems.push(BAD_LIMIT);
    // Go on without it, so that a bad cursor is named too.
    address.searchParams.delete("limit");
  }
  const page = await findPage(env.DB, address, auth.userId);
  if (!page) return failFields([...problems, BAD_CURSOR]);
  return problems.length > 0 ? failFields(problems) : json(page);
}

/** @type {Handler} */
export async function readTool({ env, params, auth }) {
  const tool = await findTool(env.DB, params.id, auth.userId);
  return tool ? json(tool) : toolNotFound();
}

/** @type {Handler} */
export async function changeTool({ env, params, body, auth }) {
  const { values, problems } = checkTool(body, { partial: true });
  if (problems.length > 0) return failFields(problems);

  const tool = await updateTool(env.DB, params.id, auth.userId, values);
  return tool ? json(tool) : toolNotFound();
}

/** @type {Handler} */
export async function transferTool({ env, params, body, auth }) {
  const { values, problems } = checkTransfer(body);
  if (problems.length > 0) return failFields(problems);
  if (!(await findTool(env.DB, params.id, auth.userId))) return toolNotFound();

  const recipient = await findRecipient(env.DB, values.to);
  if (!recipient) return fail(400, "The recipient (to) is not a registered username.", ["to"]);
  if (recipient.id === auth.userId) return fail(400, "The recipient (to) must be someone other than you.", ["to"]);

  if (await moveTool(env.DB, params.id, auth.userId, recipient.id)) {
    return json({ id: params.id, owner: recipient.username });
  }
  // Nothing moved: either another transfer got there first, or the recipient has no room.
  if (!(await findTool(env.DB, params.id, auth.userId))) return toolNotFound();
  return fail(409, `The recipient (to) already has ${MAX_TOOLS} tools.`, ["to"]);
}

/** A missing tool and someone else's get this same answer. */
function toolNotFound() {
  return fail(404, "Tool not found.");
}

/**
 * The cursors kit would quietly cap a limit that is too large, where this API refuses it.
 * @param {string | null} limit
 */
function isValidLimit(limit) {
  return limit === null || (/^[1-9]\d*$/.test(limit) && Number(limit) <= MAX_PAGE_SIZE);
}

/**
 * One page of the owner's tools, newest first, or null when the cursor is malformed.
 * @param {D1Database} db
 * @param {URL} url Its limit, if any, must be valid.
 * @param {string} ownerId
 */
async function findPage(db, url, ownerId) {
  try {
    const { items, nextCursor } = await pageOf(db, url, {
      sql: `SELECT seq, ${TOOL_COLUMNS} FROM tools WHERE owner_id = ?`,
      values: [ownerId],
      order: ["seq DESC"],
      size: DEFAULT_PAGE_SIZE,
      maxSize: MAX_PAGE_SIZE,
    });
    return { items: items.map(({ seq, ...tool }) => tool), nextCursor };
  } catch (error) {
    if (error instanceof HttpError && error.status === 400) return null;
    throw error;
  }
}

/**
 * @param {D1Database} db
 * @param {string} id
 * @param {string} ownerId
 */
function findTool(db, id, ownerId) {
  return db.prepare(`SELECT ${TOOL_COLUMNS} FROM tools WHERE id = ? AND owner_id = ?`).bind(id, ownerId).first();
}

/**
 * Sets only the fields given, so that overlapping changes keep each other's work. Gives the tool, or null.
 * @param {D1Database} db
 * @param {string} id
 * @param {string} ownerId
 * @param {Record<string, unknown>} values
 */
function updateTool(db, id, ownerId, values) {
  const changed = Object.entries(EDITABLE_COLUMNS).filter(([field]) => field in values);
  if (changed.length === 0) return findTool(db, id, ownerId);
  const assignments = changed.map(([, column]) => `${column} = ?`).join(", ");
  return db
    .prepare(`UPDATE tools SET ${assignments} WHERE id = ? AND owner_id = ? RETURNING ${TOOL_COLUMNS}`)
    .bind(...changed.map(([field]) => values[field]), id, ownerId)
    .first();
}

/**
 * @param {D1Database} db
 * @param {string} username In any capitals.
 * @returns {Promise<{ id: string, username: string } | null>}
 */
function findRecipient(db, username) {
  return db.prepare("SELECT id, username FROM users WHERE username = ?").bind(username).first();
}

/**
 * Moves the tool only if the sender still owns it and the recipient has room. Says whether it moved.
 * @param {D1Database} db
 * @param {string} id
 * @param {string} senderId
 * @param {string} recipientId
 */
async function moveTool(db, id, senderId, recipientId) {
  const { meta } = await db
    .prepare(
      `UPDATE tools SET owner_id = ?
       WHERE id = ? AND owner_id = ? AND (SELECT COUNT(*) FROM tools WHERE owner_id = ?) < ?`,
    )
    .bind(recipientId, id, senderId, recipientId, MAX_TOOLS)
    .run();
  return meta.changes > 0;
}
