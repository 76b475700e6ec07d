import { expect, onTestFinished, test, vi } from "vitest";
import { timeOf } from "../../src/cloudflare/sandbox/scheduler.ts";
import { readPending, savePending } from "../../src/cloudflare/sandbox/snapshots.ts";
import { scratchFolder } from "../support/model-run.ts";

test("a frozen clock comes back to the millisecond, however the real one ticks", () => {
  let real = 0;
  const ticking = vi.spyOn(Date, "now").mockImplementation(() => ++real);
  onTestFinished(() => ticking.mockRestore());
  const dir = scratchFolder();
  savePending(dir, { offset: 5000, frozen: true, messages: [], memory: { alarms: {}, rateLimits: {} } });
  expect(timeOf(readPending(dir, true) ?? expect.unreachable())).toBe(5000);
});
