-- One row. notice_id and notice_status are null until the event sells out.
CREATE TABLE event (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  seats INTEGER NOT NULL,
  seats_booked INTEGER NOT NULL DEFAULT 0,
  notice_id TEXT,
  notice_status TEXT,
  notice_attempts INTEGER NOT NULL DEFAULT 0,
  CHECK (seats_booked <= seats)
);

CREATE TABLE bookings (
  reference TEXT PRIMARY KEY,
  id TEXT NOT NULL,
  seats INTEGER NOT NULL,
  created_at INTEGER NOT NULL
);
