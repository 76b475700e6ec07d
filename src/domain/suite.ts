import { z } from "zod";
import type { Scenario } from "./scenario.ts";
import type { Files } from "./spec.ts";

export const SOURCE_FOLDER = "spec/suite";

/** An upgrade scenario does not outlive its change, so it has a file to itself, which goes with it. */
export const UPGRADE_FILE = "upgrade.js";

export const sourceNameSchema = z.string().regex(/^[a-z][a-z0-9-]{0,50}\.js$/, "write a name like sign-in.js");

export const sourceFileSchema = z.strictObject({ path: sourceNameSchema, content: z.string().max(100_000) });

export type Line = { file: string; line: number };

/** Where a scenario was written. Each step has the lines of the calls that led to it, the innermost first. */
export type Origin = Line & { steps: Line[][] };

/** Scenarios with the files that the tester wrote. Only a scenario that is just what a file yields has an origin. */
export type WrittenSuite = { scenarios: Scenario[]; sources: Files; origins: ReadonlyMap<string, Origin> };

/** Null stands for no file. */
export type SourceChange = { path: string; before: string | null; after: string | null };
