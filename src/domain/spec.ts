import type { Blueprint } from "./blueprint.ts";
import type { Plan } from "./plan.ts";
import type { ReviewItem } from "./proof.ts";
import type { Scenario } from "./scenario.ts";
import type { Vision } from "./vision.ts";

/** A change made to the blueprint, the scenarios or a requirement's proof, listed in the report and at approval. */
export type AmendmentNote = {
  target: "blueprint" | "scenario" | "requirement";
  ids: string[];
  task: string;
  reason: string;
};

/** Everything in an app's `spec/` folder: enough to verify or change it with no run history. */
export type AppSpec = {
  app: string;
  vision: Vision;
  plan: Plan;
  blueprint: Blueprint;
  scenarios: Scenario[];
  /** The JavaScript in which the tester wrote scenarios, by file name. Only the data is ever run against the app. */
  sources?: Files;
  amendments: AmendmentNote[];
  /** The tester's review of this version. */
  review?: ReviewItem[];
  /** Wrangler's Durable Object migrations so far. They only ever grow. */
  classMigrations: ClassMigration[];
};

export type ClassMigration = { tag: string; new_sqlite_classes?: string[]; deleted_classes?: string[] };

/** App-relative paths, with forward slashes, to their text. */
export type Files = Record<string, string>;

/** App-relative paths to blob hashes. */
export type Tree = Record<string, string>;

/** Changes to a tree. Null deletes the file. */
export type TreeChanges = Record<string, string | null>;
