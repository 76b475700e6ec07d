-- merged_into always names a wish that is not merged itself.
CREATE TABLE wishes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users(id),
  title TEXT NOT NULL,
  details TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'open',
  screenshot_key TEXT,
  merged_into INTEGER REFERENCES wishes(id),
  created_at INTEGER NOT NULL
);
CREATE INDEX wishes_by_merge_and_age ON wishes (merged_into, created_at);

CREATE TABLE votes (
  wish_id INTEGER NOT NULL REFERENCES wishes(id),
  user_id INTEGER NOT NULL REFERENCES users(id),
  PRIMARY KEY (wish_id, user_id)
);

CREATE TABLE comments (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  wish_id INTEGER NOT NULL REFERENCES wishes(id),
  user_id INTEGER NOT NULL REFERENCES users(id),
  text TEXT NOT NULL,
  created_at INTEGER NOT NULL
);
CREATE INDEX comments_by_wish ON comments (wish_id, created_at);

-- Kept for ever: one email per person per wish. state is pending, sent or rejected.
CREATE TABLE done_emails (
  wish_id INTEGER NOT NULL REFERENCES wishes(id),
  user_id INTEGER NOT NULL REFERENCES users(id),
  state TEXT NOT NULL DEFAULT 'pending',
  claimed_until INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (wish_id, user_id)
);
