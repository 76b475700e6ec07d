import type { Code } from "./codes/code.ts";
import type { Finding } from "./finding.ts";

/** One request and its answer, with bodies cut to a readable length. */
export type Exchange = {
  step: number;
  route: string;
  /** Among the requests of its step, of which only some are kept. Absent from the proofs in older logs. */
  place?: { nth: number; of: number };
  request: { method: string; path: string; headers: Record<string, string>; body: string };
  response: { status: number; headers: Record<string, string>; body: string };
};

export type Screenshot = { name: string; viewport: "phone" | "desktop"; file: string };

export type ScenarioFailure = {
  code: Code;
  /** Counted from 1. */
  step: number;
  summary: string;
  request?: string;
  expected?: string;
  actual?: string;
  log: string[];
};

export type ScenarioResult = {
  id: string;
  /** Skipped: it needs a browser and the user waived that, or an earlier version and there is none. */
  status: "passed" | "failed" | "skipped";
  failure?: ScenarioFailure;
  exchanges: Exchange[];
  /** What its pages sent. */
  pageExchanges?: Exchange[];
  screenshots: Screenshot[];
};

export type ProbeResult = { id: string; kind: string; route?: string; passed: boolean; detail: string };

/** A probe that applies to the app, but had nothing to start from or was waived. It never counts as passed. */
export type ProbeNotRun = { id: string; kind: string; route?: string; why: string; waived?: true };

/** These keep one person's data from another. No build is released while one has not run, and none can be waived. */
export const isEssential = (kind: string): boolean => kind === "guard" || kind === "outsider";

export type SabotageResult = {
  id: string;
  kind: "drop_writes" | "open_guard" | "blank_answer";
  /** The binding, scheme or route that was broken. */
  target: string;
  description: string;
  caughtBy: string | null;
};

export type Rehearsal = {
  /** Tables, columns and stores that lost data because the vision asks for it. */
  permittedLoss: string[];
  /** Why the earlier code fails on the new schema. Empty when it still works. */
  oldCodeBreaks: string[];
  /** Why it shows less than it should, such as a seed that stopped. */
  gaps?: string[];
};

/** The ids of the results that an earlier run reached, on the very same code, scenario, seed and factory. */
export type Reused = { scenarios: string[]; probes: string[] };

export type Proof = {
  /** Every reason to refuse the work. Empty means that it passed. */
  findings: Finding[];
  scenarios: ScenarioResult[];
  probes: ProbeResult[];
  /** Absent from the proofs in older logs, whose notes name them. */
  probesNotRun?: ProbeNotRun[];
  /** What a local run cannot prove, such as CPU limits and KV's delay. They block nothing. */
  notes: string[];
  rehearsal?: Rehearsal;
  reused?: Reused;
};

export const REVIEW_AREAS = ["access", "data_safety", "errors", "secrets", "deployability"] as const;

export type ReviewItem = {
  /** A requirement id or one of the review areas. */
  subject: string;
  verdict: "holds" | "fails" | "missing";
  reason: string;
  evidence: { file: string; quote: string }[];
};

export type TrajectoryCheck = { id: string; passed: boolean; gatesRelease: boolean; findings: Finding[] };

/** A concrete fault that failed no gate. `serious`: a user would get a wrong result, lose data or be put at risk. */
export type Defect = { text: string; serious: boolean };

export type Judgement = {
  rubric: string;
  passed: boolean;
  /** The weighted mean of the dimensions, from 1 to 5. Null when the judge gave no usable answer. */
  score: number | null;
  gates: { id: string; passed: boolean; evidence: string }[];
  dimensions: { id: string; score: number; evidence: string }[];
  findings: Finding[];
  defects?: Defect[];
  /** Of a mend: the numbers, from 1, of the earlier defects that the judge finds mended. */
  mended?: number[];
};
