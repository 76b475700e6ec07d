import { instructions } from "../../agents/prompts/instructions.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import { required, specOf } from "./spec-of.ts";

/** The tester is taught only the words that this app's scenarios can use. */
export const testerInstructions = (record: RunRecord): string =>
  instructions.tester({
    blueprint: required(specOf(record), "blueprint").blueprint,
    isChange: modeOf(record) !== "new",
  });
