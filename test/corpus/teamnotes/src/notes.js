// Note handlers. Every query names the team, taken from a checked membership.
import { HttpError } from "./factory/http.js";
import { WRITERS, forbidden, noContent, notFound, privateJson, requireMember, requireRole } from "./access.js";

const PAGE_SIZE = 20;
const MAX_TITLE_LENGTH = 120;
const MAX_BODY_LENGTH = 20000;

/** @type {Handler} */
export async function listNotes(context) {
  const { env, url } = context;
  const team = await requireMember(context);
  const page = readPage(url);
  const search = url.searchParams.get("q") ?? "";
  // One row more than a page tells whether another page follows.
  const { results } = await env.DB.prepare(
    `SELECT notes.id, notes.title, notes.updated_at, notes.updated_by, users.email AS updated_by_email
     FROM notes JOIN users ON users.id = notes.updated_by
     WHERE notes.team_id = ?1
       AND (?2 = '' OR instr(lower(notes.title), lower(?2)) > 0 OR instr(lower(notes.body), lower(?2)) > 0)
     ORDER BY notes.updated_at DESC, notes.rowid DESC
     LIMIT ?3 OFFSET ?4`,
  ).bind(team.id, search, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE).all();
  return privateJson({ notes: results.slice(0, PAGE_SIZE).map(toSummary), page, hasMore: results.length > PAGE_SIZE });
}

/** @type {Handler} */
export async function createNote(context) {
  const { env, body, auth } = context;
  const team = await requireMember(context);
  requireRole(team, WRITERS);
  const id = crypto.randomUUID();
  const insert = env.DB.prepare(
    `INSERT INTO notes (id, team_id, title, body, version, created_by, updated_by, created_at, updated_at)
     VALUES (?1, ?2, ?3, ?4, 1, ?5, ?5, ?6, ?6)`,
  ).bind(id, team.id, readTitle(body), readText(body) ?? "", auth.user.id, Date.now());
  const { row } = await writeThenRead(env, insert, team.id, id);
  return privateJson({ note: toNote(row, team, auth.user) }, 201);
}

/** @type {Handler} */
export async function getNote(context) {
  const { team, row } = await requireNote(context);
  return privateJson({ note: toNote(row, team, context.auth.user) });
}

/** @type {Handler} */
export async function updateNote(context) {
  const { env, params, body, auth } = context;
  const { team } = await requireNote(context);
  requireRole(team, WRITERS);
  const update = env.DB.prepare(
    `UPDATE notes SET title = ?, body = COALESCE(?, body), version = version + 1, updated_by = ?, updated_at = ?
     WHERE id = ? AND team_id = ? AND version = ?`,
  ).bind(readTitle(body), readText(body), auth.user.id, Date.now(), params.noteId, team.id, readVersion(body));

  const { written, row } = await writeThenRead(env, update, team.id, params.noteId);
  if (!row) throw notFound();
  const note = toNote(row, team, auth.user);
  return written ? privateJson({ note }) : privateJson({ error: "Someone else changed this note", note }, 409);
}

/** @type {Handler} */
export async function deleteNote(context) {
  const { env, auth } = context;
  const { team, row } = await requireNote(context);
  if (!mayDelete(row, team, auth.user)) throw forbidden();
  const { meta } = await env.DB.prepare("DELETE FROM notes WHERE id = ? AND team_id = ?").bind(row.id, team.id).run();
  if (meta.changes === 0) throw notFound();
  return noContent();
}

/**
 * The team and the note in the address, or the 404.
 * @param {any} context
 */
async function requireNote(context) {
  const team = await requireMember(context);
  const row = await selectNote(context.env, team.id, context.params.noteId).first();
  if (!row) throw notFound();
  return { team, row };
}

/**
 * @param {any} env
 * @param {string} teamId
 * @param {string} noteId
 */
function selectNote(env, teamId, noteId) {
  return env.DB.prepare(
    `SELECT notes.*, creator.email AS created_by_email, updater.email AS updated_by_email
     FROM notes
     JOIN users AS creator ON creator.id = notes.created_by
     JOIN users AS updater ON updater.id = notes.updated_by
     WHERE notes.id = ? AND notes.team_id = ?`,
  ).bind(noteId, teamId);
}

/**
 * Writes and reads back in one transaction, so that a saver is never handed a later save's version.
 * @param {any} env
 * @param {any} write
 * @param {string} teamId
 * @param {string} noteId
 */
async function writeThenRead(env, write, teamId, noteId) {
  const [outcome, current] = await env.DB.batch([write, selectNote(env, teamId, noteId)]);
  return { written: outcome.meta.changes > 0, row: current.results[0] };
}

/**
 * @param {any} row
 * @param {{role: string}} team
 * @param {{id: string}} user
 */
function mayDelete(row, team, user) {
  return team.role === "owner" || (team.role === "editor" && row.created_by === user.id);
}

/** @param {any} row */
function toSummary(row) {
  return {
    id: row.id,
    title: row.title,
    updatedBy: { id: row.updated_by, email: row.updated_by_email },
    updatedAt: new Date(row.updated_at).toISOString(),
  };
}

/**
 * @param {any} row
 * @param {{role: string}} team
 * @param {{id: string}} user
 */
function toNote(row, team, user) {
  return {
    ...toSummary(row),
    body: row.body,
    version: row.version,
    createdBy: { id: row.created_by, email: row.created_by_email },
    createdAt: new Date(row.created_at).toISOString(),
    canEdit: WRITERS.includes(team.role),
    canDelete: mayDelete(row, team, user),
  };
}

/** @param {URL} url */
function readPage(url) {
  const text = url.searchParams.get("page") ?? "1";
  const page = Number(text);
  if (!/^\d+$/.test(text) || !isPositiveInteger(page)) throw new HttpError(400, "Page must be a positive integer");
  return page;
}

/** @param {any} fields */
function readTitle(fields) {
  const title = fields.title ?? "";
  if (!title.trim()) throw new HttpError(400, "Title is required");
  requireAtMost(MAX_TITLE_LENGTH, "Title", title);
  return title;
}

/**
 * The note's body, or null if none was sent.
 * @param {any} fields
 */
function readText(fields) {
  requireAtMost(MAX_BODY_LENGTH, "Body", fields.body ?? "");
  return fields.body ?? null;
}

/** @param {any} fields */
function readVersion(fields) {
  if (!isPositiveInteger(fields.version)) throw new HttpError(400, "Version must be a positive integer");
  return fields.version;
}

/**
 * @param {number} limit In code points.
 * @param {string} label
 * @param {string} text
 */
function requireAtMost(limit, label, text) {
  if ([...text].length > limit) {
    throw new HttpError(400, `${label} must be at most ${limit.toLocaleString("en-US")} characters`);
  }
}

/** @param {number} value */
function isPositiveInteger(value) {
  return Number.isSafeInteger(value) && value > 0;
}
