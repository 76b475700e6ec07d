import { HttpError, json } from "./factory/http.js";

/** @type {Handler} */
export async function receive({ request, env, body, auth }) {
  const eventId = request.headers.get("X-Event-Id") ?? "";
  if (eventId.trim() === "") throw new HttpError(400, "The X-Event-Id header is required");

  const event = {
    id: crypto.randomUUID(),
    source: auth.source.name,
    eventId,
    contentType: request.headers.get("Content-Type"),
    body,
  };
  const { storedId, untriedIds } = await saveEvent(env, event, auth.source.destinations);
  // Also for a duplicate, in case queuing failed the first time.
  // The consumer's claim keeps a second message from forwarding twice.
  await queueFirstTries(env, untriedIds);

  const duplicate = storedId !== event.id;
  return json({ id: storedId, duplicate }, duplicate ? 200 : 202);
}

/**
 * Stores the event and its deliveries in one transaction, unless it is a duplicate.
 * Returns the stored event's id and the ids of its deliveries that were never tried.
 */
async function saveEvent(env, event, destinations) {
  const results = await env.DB.batch([
    insertEvent(env, event),
    ...destinations.map((url, position) => insertDelivery(env, event, url, position)),
    selectStoredDeliveries(env, event),
  ]);
  const rows = results.at(-1).results;
  return {
    storedId: rows[0].event_ref,
    untriedIds: rows.filter(isUntried).map((row) => row.id),
  };
}

function insertEvent(env, { id, source, eventId, contentType, body }) {
  // COALESCE, because an empty body may be bound as NULL.
  return env.DB.prepare(
    `INSERT INTO events (id, source, event_id, content_type, body, received_at)
     VALUES (?, ?, ?, ?, COALESCE(?, x''), ?)
     ON CONFLICT (source, event_id) DO NOTHING`,
  ).bind(id, source, eventId, contentType, body, Date.now());
}

/** Inserts nothing for a duplicate, whose new id never reached the events table. */
function insertDelivery(env, event, url, position) {
  return env.DB.prepare(
    "INSERT INTO deliveries (id, event_ref, position, url) SELECT ?, id, ?, ? FROM events WHERE id = ?",
  ).bind(crypto.randomUUID(), position, url, event.id);
}

function selectStoredDeliveries(env, { source, eventId }) {
  return env.DB.prepare(
    `SELECT d.id, d.event_ref, d.status, d.round, d.attempts, d.lease_until
     FROM events e JOIN deliveries d ON d.event_ref = e.id
     WHERE e.source = ? AND e.event_id = ? ORDER BY d.position`,
  ).bind(source, eventId);
}

function isUntried(row) {
  return row.status === "pending" && row.round === 1 && row.attempts === 0 && row.lease_until === 0;
}

async function queueFirstTries(env, deliveryIds) {
  try {
    await Promise.all(
      deliveryIds.map((deliveryId) => env.DELIVERIES.send({ deliveryId, round: 1, attempt: 1 })),
    );
  } catch (error) {
    console.error(`Could not queue deliveries ${deliveryIds.join(", ")}: ${error}`);
    throw new HttpError(503, "The event could not be queued. Please send it again");
  }
}
