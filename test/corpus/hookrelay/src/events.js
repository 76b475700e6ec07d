import { HttpError, json } from "./factory/http.js";

const RECENT_EVENT_LIMIT = 100;
// One row per delivery, with its event (e) and delivery (d). Never the body.
const EVENT_COLUMNS = "d.event_ref, e.source, e.event_id, e.received_at, d.id, d.url, d.status, d.attempts";

/** @type {Handler} */
export async function listEvents({ env }) {
  const { results } = await env.DB.prepare(
    `WITH dead AS (SELECT DISTINCT event_ref AS id FROM deliveries WHERE status = 'dead'),
     recent AS (
       SELECT id FROM events WHERE id NOT IN (SELECT id FROM dead)
       ORDER BY received_at DESC, rowid DESC LIMIT ?
     ),
     listed AS (SELECT id, 1 AS has_dead FROM dead UNION ALL SELECT id, 0 FROM recent)
     SELECT ${EVENT_COLUMNS}
     FROM listed JOIN events e ON e.id = listed.id JOIN deliveries d ON d.event_ref = e.id
     ORDER BY listed.has_dead DESC, e.received_at DESC, e.rowid DESC, d.position`,
  )
    .bind(RECENT_EVENT_LIMIT)
    .all();
  return json({ events: toEvents(results) });
}

/** @type {Handler} */
export async function getEvent({ env, params }) {
  const [eventRows, tryRows] = await env.DB.batch([
    env.DB.prepare(
      `SELECT ${EVENT_COLUMNS} FROM events e JOIN deliveries d ON d.event_ref = e.id
       WHERE e.id = ? ORDER BY d.position`,
    ).bind(params.id),
    env.DB.prepare(
      `SELECT t.delivery_id, t.attempt, t.at, t.status_code, t.error
       FROM tries t JOIN deliveries d ON d.id = t.delivery_id
       WHERE d.event_ref = ? ORDER BY t.id`,
    ).bind(params.id),
  ]);
  const [event] = toEvents(eventRows.results);
  if (!event) throw new HttpError(404, "No such event");

  const deliveries = event.deliveries.map((delivery) => withTries(delivery, tryRows.results));
  return json({ ...event, deliveries });
}

/** @type {Handler} */
export async function resend({ env, params }) {
  const row = await env.DB.prepare(
    `UPDATE deliveries SET status = 'pending', round = round + 1, attempts = 0, lease_until = 0
     WHERE id = ? AND status = 'dead' RETURNING id, url, status, round, attempts`,
  )
    .bind(params.id)
    .first();
  if (!row) throw await resendRefusal(env, params.id);

  try {
    await env.DELIVERIES.send({ deliveryId: row.id, round: row.round, attempt: 1 });
  } catch (error) {
    console.error(`Could not queue delivery ${row.id}: ${error}`);
    await markDeadAgain(env, row);
    throw new HttpError(503, "The delivery could not be queued. Please try again");
  }
  return json(toDelivery(row), 202);
}

async function resendRefusal(env, id) {
  const exists = await env.DB.prepare("SELECT id FROM deliveries WHERE id = ?").bind(id).first();
  return exists
    ? new HttpError(409, "Only dead deliveries can be sent again")
    : new HttpError(404, "No such delivery");
}

async function markDeadAgain(env, { id, round }) {
  await env.DB.prepare(
    "UPDATE deliveries SET status = 'dead' WHERE id = ? AND round = ? AND status = 'pending'",
  )
    .bind(id, round)
    .run();
}

/** Folds rows of EVENT_COLUMNS into events, keeping their order. */
function toEvents(rows) {
  const events = new Map();
  for (const row of rows) {
    if (!events.has(row.event_ref)) events.set(row.event_ref, toEmptyEvent(row));
    events.get(row.event_ref).deliveries.push(toDelivery(row));
  }
  return [...events.values()];
}

function toEmptyEvent(row) {
  return {
    id: row.event_ref,
    source: row.source,
    eventId: row.event_id,
    receivedAt: new Date(row.received_at).toISOString(),
    deliveries: [],
  };
}

function toDelivery({ id, url, status, attempts }) {
  return { id, url, status, attempts };
}

function withTries(delivery, tryRows) {
  return { ...delivery, tries: tryRows.filter((row) => row.delivery_id === delivery.id).map(toTry) };
}

function toTry(row) {
  return {
    attempt: row.attempt,
    at: new Date(row.at).toISOString(),
    statusCode: row.status_code,
    error: row.error,
  };
}
