// Always this implementation, so that the Worker and every browser agree.
import { Temporal } from "temporal-polyfill/implementation";

export { Temporal };

const LOCAL_TIME = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?$/;

/** Whether this is an IANA name, such as Europe/Lisbon or UTC. An offset is none: it has no summer time. */
export function isTimeZone(name) {
  if (typeof name !== "string" || !/^[a-z]/i.test(name)) return false;
  return orNull(() => new Intl.DateTimeFormat("en", { timeZone: name })) !== null;
}

/**
 * Milliseconds since 1970 for a wall-clock time in a zone, or null when either is not valid. A time that the clocks
 * skip moves forward, and one that they repeat is the earlier. With "reject", both give null.
 */
export function toInstant(local, zone, disambiguation = "compatible") {
  if (typeof local !== "string" || !LOCAL_TIME.test(local) || !isTimeZone(zone)) return null;
  return orNull(() => Temporal.PlainDateTime.from(local).toZonedDateTime(zone, { disambiguation }).epochMilliseconds);
}

/** The wall-clock time in a zone, as 2027-03-14T09:30. */
export const toLocal = (milliseconds, zone) =>
  Temporal.Instant.fromEpochMilliseconds(milliseconds)
    .toZonedDateTimeISO(zone)
    .toPlainDateTime()
    .toString({ smallestUnit: "minute" });

function orNull(work) {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}
