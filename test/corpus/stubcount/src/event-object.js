import { DurableObject } from "cloudflare:workers";
import { RETRY_DELAYS_MS, sendNotice } from "./notify.js";

const MAX_ATTEMPTS = RETRY_DELAYS_MS.length + 1;

/** @typedef {{ id: string, eventId: string, reference: string, seats: number, createdAt: number }} Booking */
/**
 * @typedef {object} BookingResult
 * @property {"created" | "repeated" | "mismatch" | "full"} outcome
 * @property {Booking | null} booking The booking under this reference, if there is one.
 * @property {number} seatsLeft
 */
/**
 * @typedef {object} StoredEvent
 * @property {string} id
 * @property {string} name
 * @property {number} seats
 * @property {number} seatsBooked
 * @property {string} noticeId Null in storage until the event sells out.
 * @property {"pending" | "delivered" | "failed" | null} noticeStatus
 * @property {number} noticeAttempts
 */

/**
 * One event: its seat count, its bookings and its sold-out notice.
 * @extends {DurableObject<Env>}
 */
export class EventObject extends DurableObject {
  /** @param {{ id: string, name: string, seats: number }} details */
  init({ id, name, seats }) {
    this.ctx.storage.sql.exec("INSERT INTO event (id, name, seats) VALUES (?, ?, ?)", id, name, seats);
    return this.read();
  }

  /** Undoes `init`, for an event whose owner could not be recorded. */
  async discard() {
    await this.ctx.storage.deleteAll();
  }

  read() {
    const { id, name, seats, seatsBooked, noticeStatus } = this.#event();
    return { id, name, seats, seatsBooked, seatsLeft: seats - seatsBooked, noticeStatus };
  }

  /**
   * Nothing is awaited between the checks and the last write, so bookings cannot race, and the booking, the count,
   * the notice and the alarm commit together.
   * @param {{ reference: string, seats: number }} wanted
   * @returns {Promise<BookingResult>}
   */
  async book({ reference, seats }) {
    const { id: eventId, seatsLeft } = this.read();
    const earlier = this.#findBooking(eventId, reference);
    if (earlier) return { outcome: earlier.seats === seats ? "repeated" : "mismatch", booking: earlier, seatsLeft };
    if (seats > seatsLeft) return { outcome: "full", booking: null, seatsLeft };

    const booking = { id: crypto.randomUUID(), eventId, reference, seats, createdAt: Date.now() };
    const sellsOut = seats === seatsLeft;
    this.ctx.storage.transactionSync(() => {
      this.#storeBooking(booking);
      if (sellsOut) this.#openNotice();
    });
    if (sellsOut) await this.ctx.storage.setAlarm(Date.now());
    return { outcome: "created", booking, seatsLeft: seatsLeft - seats };
  }

  /** Makes one attempt at the sold-out notice, and schedules the next if it fails. */
  async alarm() {
    const { id, name, seats, noticeId, noticeStatus, noticeAttempts } = this.#event();
    if (noticeStatus !== "pending") return;
    // The last attempt was counted, but a restart cut it short.
    if (noticeAttempts >= MAX_ATTEMPTS) return this.#closeNotice("failed");

    const attempt = noticeAttempts + 1;
    this.ctx.storage.sql.exec("UPDATE event SET notice_attempts = ?", attempt);
    const delivered = await sendNotice({ notificationId: noticeId, eventId: id, name, seats });

    if (delivered) this.#closeNotice("delivered");
    else if (attempt === MAX_ATTEMPTS) this.#closeNotice("failed");
    else await this.ctx.storage.setAlarm(Date.now() + RETRY_DELAYS_MS[attempt - 1]);
  }

  /** @returns {StoredEvent} */
  #event() {
    return this.#firstRow(
      `SELECT id, name, seats, seats_booked AS seatsBooked, notice_id AS noticeId,
              notice_status AS noticeStatus, notice_attempts AS noticeAttempts
       FROM event`,
    );
  }

  /**
   * @param {string} eventId
   * @param {string} reference
   * @returns {Booking | null}
   */
  #findBooking(eventId, reference) {
    const row = this.#firstRow("SELECT id, seats, created_at FROM bookings WHERE reference = ?", reference);
    return row ? { id: row.id, eventId, reference, seats: row.seats, createdAt: row.created_at } : null;
  }

  /** @param {Booking} booking */
  #storeBooking({ id, reference, seats, createdAt }) {
    const { sql } = this.ctx.storage;
    sql.exec("INSERT INTO bookings (reference, id, seats, created_at) VALUES (?, ?, ?, ?)", reference, id, seats, createdAt);
    sql.exec("UPDATE event SET seats_booked = seats_booked + ?", seats);
  }

  #openNotice() {
    this.ctx.storage.sql.exec("UPDATE event SET notice_id = ?, notice_status = 'pending'", crypto.randomUUID());
  }

  /** @param {"delivered" | "failed"} status */
  #closeNotice(status) {
    this.ctx.storage.sql.exec("UPDATE event SET notice_status = ?", status);
  }

  /**
   * @param {string} query
   * @param {string[]} values
   * @returns {Untyped}
   */
  #firstRow(query, ...values) {
    return this.ctx.storage.sql.exec(query, ...values).toArray()[0];
  }
}
