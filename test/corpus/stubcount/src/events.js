import { checkFields, fieldError } from "./factory/fields.js";
import { HttpError, json } from "./factory/http.js";

/** @type {Handler} */
export async function createEvent({ env, body, auth }) {
  const { name, seats } = checkFields("create-event", { name: body.name?.trim(), seats: body.seats });
  requireWholeSeats(seats);

  // The owner's row comes last: until it exists, nobody can reach the event.
  const id = crypto.randomUUID();
  const eventObject = env.EVENTS.getByName(id);
  const event = await eventObject.init({ id, name, seats });
  try {
    await env.DB.prepare("INSERT INTO event_owners (event_id, organisation_id) VALUES (?, ?)")
      .bind(id, auth.organisationId)
      .run();
  } catch (error) {
    await eventObject.discard();
    throw error;
  }
  return json(event, 201);
}

/** @type {Handler} */
export async function readEvent({ env, params, auth }) {
  if (!(await ownsEvent(env, auth.organisationId, params.id))) return eventNotFound();
  return json(await env.EVENTS.getByName(params.id).read());
}

/** @type {Handler} */
export async function book({ env, params, body, auth }) {
  const { seats, reference } = checkFields("book", body);
  requireWholeSeats(seats);
  if (!(await ownsEvent(env, auth.organisationId, params.id))) return eventNotFound();

  const { outcome, booking, seatsLeft } = await env.EVENTS.getByName(params.id).book({ reference, seats });
  if (outcome === "full") {
    throw new HttpError(409, `Not enough seats: ${seatsLeft} left. Ask for fewer seats or choose another event.`);
  }
  if (outcome === "mismatch") {
    throw new HttpError(
      409,
      `This reference already booked ${booking?.seats} seats. Send the same seats or use a new reference.`,
    );
  }
  return json(booking, outcome === "created" ? 201 : 200);
}

/**
 * Ask this before any use of EVENTS or POSTERS, so that unknown ids create no objects.
 * @param {Env} env
 * @param {string} organisationId
 * @param {string} eventId
 */
export async function ownsEvent(env, organisationId, eventId) {
  const row = await env.DB.prepare("SELECT 1 FROM event_owners WHERE event_id = ? AND organisation_id = ?")
    .bind(eventId, organisationId)
    .first();
  return row !== null;
}

/** An unknown event and another organisation's get this same answer. */
export function eventNotFound() {
  return json({ error: "Event not found. Check the event id." }, 404);
}

/** @param {number} seats */
function requireWholeSeats(seats) {
  if (!Number.isInteger(seats)) throw fieldError("seats", "Seats must be a whole number.", 400);
}
