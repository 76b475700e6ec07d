-- key_hash is the SHA-256 of the organisation's one current key.
CREATE TABLE organisations (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  key_hash TEXT NOT NULL UNIQUE
);

CREATE TABLE event_owners (
  event_id TEXT PRIMARY KEY,
  organisation_id TEXT NOT NULL REFERENCES organisations(id)
);
