import { expect, test } from "vitest";
import { besides, tersely } from "../../src/rules/pages/outline.ts";

test("an outline tells each text once, and keeps every control by its name", () => {
  const tree = `- main:
  - heading "Tools" [level=1]
  - text: Name
  - textbox "Name":
    - /placeholder: A drill
  - alert
  - alert: That is taken.
  - link "Help":
    - /url: /help
  - table "Shelf":
    - rowgroup:
      - row "Drill 2 Lend Drill":
        - cell "Drill":
          - strong: Drill
        - cell "2"
        - cell "Lend Drill":
          - button "Lend Drill" [disabled]: Lend
  - paragraph: One tool.`;
  expect(tersely(tree).split("\n")).toEqual([
    'heading "Tools" [level=1]',
    'textbox "Name"',
    "alert: That is taken.",
    'link "Help"',
    'table "Shelf"',
    'row "Drill 2 Lend Drill"',
    'button "Lend Drill" [disabled]: Lend',
    "One tool.",
  ]);
});

test("a long text is cut, and a long control is not", () => {
  const long = "word ".repeat(50).trim();
  expect(tersely(`- paragraph: ${long} too\n- link "${long}"`)).toBe(`${long.slice(0, 160)}…\nlink "${long}"`);
});

test("an outline beside an earlier one keeps what is new and the short lines between, and says what has gone", () => {
  const long = "A paragraph that both visits show, and that is long enough to leave out.";
  expect(besides(`${long}\nSaved.\nRows\nSaw`, `${long}\nGone\nRows`)).toBe("…\nSaved.\nRows\nSaw");
  expect(besides(`${long}\nSaw`, `${long}\nDrill\nSaw`)).toBe("…\n(no longer: Drill)\nSaw");
});
