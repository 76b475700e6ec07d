import ical from "ical-generator";

/** The text of an .ics file. Times are written in UTC, which each calendar shows in its reader's own zone. */
export function toCalendar(name, events) {
  const dated = events.map(({ start, end, stamp = Date.now(), ...event }) => ({
    ...event,
    start: new Date(start),
    end: end === undefined || end === null ? null : new Date(end),
    stamp: new Date(stamp),
  }));
  return `${ical({ name, events: dated })}\r\n`;
}
