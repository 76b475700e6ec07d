-- All times are milliseconds since the epoch.

CREATE TABLE sources (
  name TEXT PRIMARY KEY,
  secret TEXT NOT NULL,
  destinations TEXT NOT NULL, -- a JSON array of URLs
  created_at INTEGER NOT NULL
);

-- No foreign key to sources: events outlive a deleted source.
CREATE TABLE events (
  id TEXT PRIMARY KEY,
  source TEXT NOT NULL,
  event_id TEXT NOT NULL,
  content_type TEXT,
  body BLOB NOT NULL,
  received_at INTEGER NOT NULL,
  UNIQUE (source, event_id)
);
CREATE INDEX events_received_at ON events (received_at);

-- round rises with each send again, and attempts counts the finished tries of that round.
CREATE TABLE deliveries (
  id TEXT PRIMARY KEY,
  event_ref TEXT NOT NULL REFERENCES events(id) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  url TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'pending',
  round INTEGER NOT NULL DEFAULT 1,
  attempts INTEGER NOT NULL DEFAULT 0,
  lease_until INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX deliveries_event_ref ON deliveries (event_ref);
CREATE INDEX deliveries_status ON deliveries (status);

CREATE TABLE tries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  delivery_id TEXT NOT NULL REFERENCES deliveries(id) ON DELETE CASCADE,
  attempt INTEGER NOT NULL,
  at INTEGER NOT NULL,
  status_code INTEGER,
  error TEXT
);
CREATE INDEX tries_delivery_id ON tries (delivery_id);
