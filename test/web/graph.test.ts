import * as fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "../../assets/ui/lib/graph-layout.js";

type Node = { level: number; centre: number; size: number; parents: Node[] };

/** Each task may depend on any before it, and they are listed backwards. */
const plans = fc
  .array(fc.array(fc.boolean(), { minLength: 12, maxLength: 12 }), { minLength: 1, maxLength: 12 })
  .map((rows) =>
    rows
      .map((row, index) => ({
        id: `t${index}`,
        dependsOn: row.slice(0, index).flatMap((on, other) => (on ? `t${other}` : [])),
      }))
      .reverse(),
  );

test("in any plan, no edge skips a level and nothing overlaps", async () => {
  await fc.assert(
    fc.property(plans, (tasks) => {
      const nodes: Node[] = layOut(tasks);
      for (const node of nodes) {
        expect(node.parents.filter(({ level }) => level !== node.level - 1)).toEqual([]);
        const touching = nodes.filter(
          (other) =>
            other.level === node.level && Math.abs(other.centre - node.centre) < (other.size + node.size) / 2 - 1e-9,
        );
        expect(touching).toHaveLength(1);
      }
    }),
    { seed: 1 },
  );
});
