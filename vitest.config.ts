import { defineConfig } from "vitest/config";

/** Tests that start no runtime and no browser. `npm run test:quick` runs only these. */
const QUICK = [
  "test/{agents,domain,models,operations,rules,store}/**/*.test.ts",
  "test/{constitution,layers}.test.ts",
  "test/cli/{prompt,sanitize}.test.ts",
  "test/deploy/rules.test.ts",
  "test/live/{database,rules}.test.ts",
  "test/proof/{cosmetic,owed-rules,probe-rules}.test.ts",
  "test/web/{codes,graph}.test.ts",
  "test/workflows/outcome.test.ts",
];

export default defineConfig({
  test: {
    // Most tests start workerd, git or Chromium. The limits only catch a hang; no test measures speed.
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 2,
    env: { MASTRA_TELEMETRY_DISABLED: "1", MASTRA_OFFLINE: "1", WRANGLER_SEND_METRICS: "false" },
    projects: [
      { extends: true, test: { name: "quick", include: QUICK, setupFiles: "test/support/no-runtime.ts" } },
      { extends: true, test: { name: "full", include: ["test/**/*.test.ts"], exclude: QUICK } },
    ],
  },
});
