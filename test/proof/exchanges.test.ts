import { expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { exchangesOf, pageTraffic } from "../../src/proof/scenario/exchanges.ts";
import { toResponse } from "../../src/proof/scenario/transport.ts";
import { wallBlueprint } from "../support/wall-app.ts";

const answer = (status: number) => toResponse(status, {}, Buffer.alloc(0), []);
const request = { method: "POST", path: "/", route: "pin", actor: "a", headers: {}, body: { kind: "none" as const } };
const times = (count: number, status: number): number[] => Array(count).fill(status);

test.each([
  ["a few requests", times(3, 200), [1, 2, 3]],
  ["a limit after ten", [...times(10, 201), ...times(20, 429)], [1, 2, 10, 11, 30]],
  ["one winner of a race", [...times(16, 409), 201, ...times(13, 409)], [1, 2, 3, 17, 30]],
  [
    "more kinds of answer than are kept",
    times(40, 400).map((status, n) => status + n),
    times(12, 1).map((one, n) => one + n),
  ],
])("of %s, those that prove the step are kept", (_name, statuses, kept) => {
  const exchanges = exchangesOf(statuses.map((status) => ({ step: 1, request, response: answer(status) })));
  expect(exchanges.map(({ place }) => place)).toEqual(kept.map((nth) => ({ nth, of: statuses.length })));
});

test("a page's calls to the app's routes are evidence, and its own files are not", () => {
  const headers = { "user-agent": "Chrome", cookie: "a=1" };
  const heard = (path: string) => ({
    ...request,
    step: 1,
    method: "GET",
    path,
    headers,
    bytes: Buffer.alloc(0),
    response: answer(200),
  });
  const traffic = pageTraffic([heard("/base.css"), heard("/api/count")], blueprintSchema.parse(wallBlueprint));
  expect(traffic.map(({ request }) => [request.path, request.headers])).toEqual([["/api/count", { cookie: "a=1" }]]);
});
