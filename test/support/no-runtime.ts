import { vi } from "vitest";

// Set-up for the quick suite: a test that would make it slow fails, and says where it belongs.
function refuse(): never {
  throw new Error("The quick suite starts no runtime and no browser. Leave this file out of it in vitest.config.ts.");
}

vi.mock("../../src/cloudflare/sandbox/workerd.ts", async (original) => ({
  ...(await original()),
  startWorkerd: refuse,
}));
vi.mock("playwright-core", () => ({ chromium: { launch: refuse } }));
vi.mock("miniflare", async (original) => ({ ...(await original()), Miniflare: refuse }));
