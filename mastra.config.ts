import { CODE_SCORERS } from "./src/agents/scorers/code-scorers.ts";
import { loadSettings } from "./src/store/settings/settings.ts";
import { createMastra } from "./src/workflows/engine/mastra.ts";
import { showRuns } from "./src/workflows/traces/studio.ts";

// Studio's API has no authentication, so it gets copies in memory, and can neither drive a run nor approve one.
export const mastra = createMastra();
for (const scorer of CODE_SCORERS) mastra.addScorer(scorer.mastra);
// Mastra's command line runs this in a folder of its own. npx says where it was typed.
await showRuns(mastra, loadSettings({}, process.env.INIT_CWD));
