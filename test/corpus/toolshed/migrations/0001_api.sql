CREATE TABLE users (
  id TEXT PRIMARY KEY,
  username TEXT NOT NULL COLLATE NOCASE UNIQUE,
  password_hash TEXT NOT NULL
);

-- seq is the order of adding. It never changes, so pages stay stable.
CREATE TABLE tools (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  owner_id TEXT NOT NULL REFERENCES users(id),
  name TEXT NOT NULL,
  condition TEXT NOT NULL,
  value_cents INTEGER NOT NULL,
  notes TEXT,
  created_at INTEGER NOT NULL
);

CREATE INDEX tools_by_owner ON tools (owner_id, seq);
