import { expect, test } from "vitest";
import { framedBy } from "../../src/operations/preview/framing.ts";

test("an app keeps its own policy in the dashboard's frame, and only the dashboard is let in", () => {
  const headers = {
    "x-frame-options": ["DENY"],
    "content-security-policy": ["default-src 'self'; Frame-Ancestors 'none'; img-src *", "frame-ancestors 'self'"],
    "set-cookie": ["a=1"],
  };
  expect(framedBy(["http://127.0.0.1:4100"], headers)).toEqual({
    "content-security-policy": ["default-src 'self';; img-src *", "", "frame-ancestors 'self' http://127.0.0.1:4100"],
    "set-cookie": ["a=1"],
  });
});
