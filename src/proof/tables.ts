import type { World } from "../cloudflare/sandbox/types.ts";
import type { Finding } from "../domain/finding.ts";
import { migratedBindings, tablesIn } from "../domain/migrations.ts";
import { compareTables } from "../rules/blueprint/schema-columns.ts";
import { startFinding } from "./report.ts";
import { testSecrets } from "./scenario/secrets.ts";
import { type AppUnderTest, closing } from "./tools.ts";
import type { CheckScope } from "./types.ts";

/** Holds what the migrations make, in D1 and in a new object of each binding, to the blueprint's tables. */
export async function tableFindings(
  { app, blueprint, seed }: AppUnderTest,
  scope: Pick<CheckScope, "tables" | "earlierTables">,
): Promise<Finding[]> {
  const hasDatabase = blueprint.bindings.some(({ kind }) => kind === "d1");
  const objects = migratedBindings(blueprint, []);
  if (!hasDatabase && objects.length === 0) return [];

  const compare = (tables: Record<string, { columns: string[] }>, binding?: string): Finding[] =>
    compareTables(
      { ...blueprint, tables: tablesIn(blueprint, binding) },
      Object.fromEntries(Object.entries(tables).map(([name, { columns }]) => [name, columns])),
      scope.tables,
      scope.earlierTables,
    );
  const inDatabase = async (world: World): Promise<Finding[]> =>
    hasDatabase ? compare(Object.assign({}, ...Object.values((await world.dump()).d1))) : [];
  const inObject = (world: World, binding: string): Promise<Finding[]> =>
    world.newObjectTables(binding).then(
      (tables) =>
        compare(tables, binding).map((found) => ({ ...found, message: `migrations/${binding}/: ${found.message}` })),
      (error) => [startFinding(error)],
    );
  return closing(await app.open({ secrets: testSecrets(blueprint, seed) }), async (world) =>
    (await Promise.all([inDatabase(world), ...objects.map((binding) => inObject(world, binding))])).flat(),
  );
}
