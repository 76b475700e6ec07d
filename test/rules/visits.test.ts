import { expect, test } from "vitest";
import { visitSchema } from "../../src/domain/visit.ts";
import { actorNamed, describeWaysIn } from "../../src/proof/showroom/guide.ts";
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

test("a visit reaches a seeded person by the name that its guide gives", () => {
  const traffic = [{ request: { actor: "maria.lópez" }, response: { status: 200 } }];
  const playback = { traffic, progress: () => ({ actors: [{ name: "maria.lópez", cookies: [{}] }] }) };
  const [, name] = /^"(.*?)"/.exec(describeWaysIn(playback, { routes: [], secrets: [] })[0]);
  expect(actorNamed(playback, visitSchema.parse({ as: name, steps: [] }).as)).toBe("maria.lópez");
});
