import { CODE_SCORERS } from "./src/agents/scorers/code-scorers.ts";
import { createMastra } from "./src/workflows/engine/mastra.ts";

// Studio's API has no authentication, so it gets a store in memory and never sees a real run or approval.
export const mastra = createMastra();
for (const scorer of CODE_SCORERS) mastra.addScorer(scorer.mastra);
