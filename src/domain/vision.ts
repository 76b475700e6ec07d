/** `S1`… come from the vision and its spec files; `A1`… are a person's answers. */
export type Sentence = {
  id: string;
  text: string;
  /** The headings and list items that the sentence stands under, outermost first, joined by " > ". */
  section?: string;
  /** The spec file that it came from. Absent for the vision itself. */
  source?: string;
};

export type Piece = Omit<Sentence, "id">;

export const ASIDE_REASONS = ["hidden", "withdrawn", "embedded", "metadata"] as const;

/** Text that is in a document but is no wish of its author, such as a comment. The planner never sees it. */
export type Aside = { why: (typeof ASIDE_REASONS)[number]; text: string; source?: string };

export type Cut = { pieces: Piece[]; setAside: Aside[] };

/** How text is cut into sentences. Version 1 reads lines; version 2 reads a document. */
export const SENTENCE_FORMAT = 2;
export type SentenceFormat = 1 | typeof SENTENCE_FORMAT;

/** A rough forecast of a build. On a change, `sentences` and `requirements` count only the new ones. */
export type Size = { sentences: number; requirements: number; inputTokens: number; outputTokens: number };

export type Estimate = Size & { costUsd: number | null };

export type Vision = {
  /** Absent in version 1. */
  sentenceFormat?: SentenceFormat;
  /** Relative to the folder that the build was started in, with forward slashes. */
  path: string;
  /** Decoded, with LF line ends. */
  text: string;
  specs: { name: string; text: string }[];
  /** Settled decisions from `policy.md`. Empty when there are none. */
  policy: string;
  /** Covers the text, the specs and the policy. The same for any encoding or line ending. */
  digest: string;
  sentences: Sentence[];
  setAside?: Aside[];
  /** The highest sentence number ever given out, so that a removed sentence's id is never used again. */
  lastSentence: number;
  /** The ids of the sentences that `change` put in, and the texts of those that it took out. */
  requested?: string[];
  withdrawn?: string[];
  /** Only while the owner's file lacks a change: the text from which that file and this vision both descend. */
  sharedText?: string;
};
