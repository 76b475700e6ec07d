import * as fc from "fast-check";
import { expect, test } from "vitest";
import { plainText, safeJson } from "../../src/surfaces/cli/sanitize.ts";

test.each([
  ["colours", "a\u001b[31mb\u001b[0m", "ab"],
  ["a window title", "a\u001b]0;title\u0007b", "ab"],
  ["an unclosed title", "a\u001b]0;b\nc", "a]0;b\nc"],
  ["an eight-bit sequence", "a\u009b2Jb", "ab"],
  ["a carriage return and a backspace", "a\r\bb", "ab"],
  ["a direction override", "a\u202eb", "ab"],
  ["nothing from ordinary text", "naïve\t日本語\n👩‍💻", "naïve\t日本語\n👩‍💻"],
])("strips %s", (_name, text, expected) => {
  expect(plainText(text)).toBe(expected);
});

test("no control character survives, and JSON loses nothing", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."\u001b\u009b\u009d\u007f\u0007\r[]m1;\\a") });
  await fc.assert(
    fc.property(text, (value) => {
      expect(plainText(value) + safeJson(value)).not.toMatch(/\p{Cc}/u);
      expect(JSON.parse(safeJson(value))).toBe(value);
    }),
    { seed: 1 },
  );
});
