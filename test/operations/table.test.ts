import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createFactory, operations } from "../../src/index.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logAttempt, logTurn } from "../support/logged-run.ts";

function openFactory() {
  const { dir, env } = openProject();
  return createFactory({ cwd: dir, env });
}

test.each(Object.entries(operations))("%s says when to use it, and has JSON Schemas", (_name, operation) => {
  const [, instead = ""] = /^USE WHEN .+ DO NOT USE WHEN (.+)$/s.exec(operation.description) ?? [];
  expect(Object.keys(operations).some((sibling) => instead.includes(sibling))).toBe(true);
  expect(z.toJSONSchema(operation.input, { io: "input" }).type).toBe("object");
  expect(z.toJSONSchema(operation.output).type).toBe("object");
});

test("input that does not fit is refused with the field's name", async () => {
  await expect(openFactory().call("run_list", { limit: 101 })).rejects.toMatchObject({
    kind: "input",
    code: "invalid_input",
    message: expect.stringContaining("limit"),
  });
});

test("runs are paged, each once", async () => {
  const { call, settings } = openFactory();
  const ids = [1, 2, 3].map(() => {
    const journal = beginLog(settings);
    journal.close();
    return journal.id;
  });
  const first = await call("run_list", { limit: 2 });
  const second = await call("run_list", { limit: 2, cursor: first.nextCursor ?? "" });
  expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids.toReversed());
  expect(second.nextCursor).toBeNull();
  await expect(call("run_list", { cursor: "nonsense" })).rejects.toMatchObject({ code: "bad_cursor" });
});

test("events are filtered and paged in either order", async () => {
  const { call, settings } = openFactory();
  const journal = beginLog(settings);
  for (const task of ["api", "api.fix-1", "api-docs"]) logAttempt(journal, task);
  journal.append({ type: "question.answered", question: "Q1", asked: "?", text: 'Say "Hello"' });
  journal.close();
  const page = async (input: object) => {
    const { items, nextCursor } = await call("run_events", input);
    return [items.map(({ seq }) => seq), nextCursor];
  };
  expect(await page({ type: "attempt", limit: 2 })).toEqual([[3, 4], "4"]);
  expect(await page({ type: "attempt", limit: 1, cursor: "4" })).toEqual([[5], null]);
  expect(await page({ task: "api", order: "newest" })).toEqual([[4, 3], null]);
  expect(await page({ search: 'say "hello' })).toEqual([[6], null]);
});

test("a wait ends at its limit, on news, on a relay turn, or when the run stops", async () => {
  const { call, settings } = openFactory();
  const journal = beginLog(settings);
  onTestFinished(() => journal.close());
  expect(await call("run_wait", { waitSeconds: 0 })).toMatchObject({ reason: "timeout", run: { status: "running" } });
  expect((await call("run_wait", { afterSeq: 1 })).reason).toBe("progress");
  const waiting = call("run_wait", {});
  logTurn(journal, "planner", "plan");
  expect((await waiting).reason).toBe("turn");
  journal.append({ type: "run.stopped", status: "ready" });
  expect(await call("run_wait", {})).toMatchObject({ reason: "stopped", run: { status: "ready" } });
});
