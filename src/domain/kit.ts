type Part = {
  /** Under `assets/kit/`, by their paths in an app. */
  files: string[];
  /** The app's own migration creates it, so that it can add a foreign key or a column. */
  table?: { name: string; columns: string[] };
};

const inWorker = (...names: string[]): string[] => names.map((name) => `src/factory/${name}.js`);

const PAGE_SCRIPTS = [
  "actions",
  "api",
  "dom",
  "drafts",
  "edits",
  "form",
  "form-values",
  "kit",
  "loading",
  "messages",
  "navigation",
  "pacing",
  "retry-keys",
  "signing-out",
  "sources",
  "tab-memory",
];

const EXPIRES = "expires_at INTEGER NOT NULL";

const PARTS = {
  fields: { files: inWorker("fields") },
  passwords: { files: inWorker("passwords") },
  sessions: {
    files: inWorker("sessions", "digest"),
    table: { name: "sessions", columns: ["token_hash TEXT PRIMARY KEY", "user_id TEXT NOT NULL", EXPIRES] },
  },
  links: {
    files: inWorker("one-time-links", "digest"),
    table: {
      name: "one_time_links",
      columns: ["token_hash TEXT PRIMARY KEY", "purpose TEXT NOT NULL", "subject TEXT NOT NULL", EXPIRES],
    },
  },
  cursors: { files: inWorker("cursors") },
  idempotency: {
    files: inWorker("idempotency", "digest"),
    table: {
      name: "idempotency_keys",
      columns: ["key_hash TEXT PRIMARY KEY", "fingerprint TEXT NOT NULL", "answer TEXT NOT NULL", EXPIRES],
    },
  },
  headers: { files: inWorker("headers") },
  pages: {
    files: [
      ...PAGE_SCRIPTS.map((name) => `public/factory/${name}.js`),
      "public/factory/kit.css",
      ...inWorker("error-pages"),
    ],
  },
} satisfies Record<string, Part>;

export type KitPart = keyof typeof PARTS;

/** What a blueprint can pick. Each part has a note in `notes/kit/`. */
export const KIT: Record<KitPart, Part> = PARTS;

export const KIT_PARTS = Object.keys(KIT) as KitPart[];

/** Generated from the blueprint for the part `fields`. */
export const FIELD_RULES_FILE = "src/factory/field-rules.js";

export const KIT_FILES: ReadonlySet<string> = new Set([
  ...KIT_PARTS.flatMap((part) => KIT[part].files),
  FIELD_RULES_FILE,
]);
