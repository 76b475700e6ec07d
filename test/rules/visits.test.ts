import { expect, test } from "vitest";
import { actionOf } from "../../src/rules/pages/visits.ts";

test.each([
  [{ with: "people.csv", content: "name\nAda\n" }, "name\nAda\n"],
  [{ with: "empty.csv", content: "" }, ""],
  [{ with: "me.jpg" }, { $bytes: 4000, format: "jpeg" }],
])("an upload of %j holds what the tester wrote, or else a sample", (move, content) => {
  expect(actionOf({ do: "upload", on: "File", ...move })).toEqual({
    upload: "File",
    file: { filename: move.with, content },
  });
});
