import { expect, test } from "vitest";
import { FactoryError } from "../../src/domain/errors.ts";
import { diskFull } from "../../src/store/files/disk.ts";
import { outcomeOf } from "../../src/workflows/engine/session.ts";

const fault = { code: "some_fault", message: "", hint: "" };

test.each([
  {
    name: "a full disk under the log",
    error: diskFull("events.jsonl", undefined),
    status: "interrupted",
    code: "disk_full",
  },
  {
    name: "a full disk under Mastra",
    error: Object.assign(new Error(), { code: "SQLITE_FULL" }),
    status: "interrupted",
    code: "disk_full",
  },
  { name: "an outage", error: new FactoryError("unavailable", fault), status: "unavailable", code: "some_fault" },
  { name: "a spent budget", error: new FactoryError("failed", fault), status: "stuck", code: "some_fault" },
  { name: "a bug of ours", error: new TypeError(), status: "interrupted", code: "internal_error" },
])("$name stops the run as $status", ({ error, status, code }) => {
  expect(outcomeOf(error, new AbortController().signal)).toMatchObject({ status, cause: { code } });
});
