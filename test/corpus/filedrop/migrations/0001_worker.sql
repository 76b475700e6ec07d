-- One row per upload; id is also the R2 key. Times are milliseconds since the epoch.
-- ended_at is set by the last download or a kill. purged is 1 once the R2 object is deleted.
CREATE TABLE files (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  size INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  max_downloads INTEGER NOT NULL,
  downloads INTEGER NOT NULL DEFAULT 0,
  ended_at INTEGER,
  purged INTEGER NOT NULL DEFAULT 0
);
