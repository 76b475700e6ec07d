/**
 * Names the `offset`th new migration, counted from 1, so that parallel tasks never pick the same number. It is D1's
 * unless a Durable Object's `binding` is given.
 */
export function migrationName(earlier: readonly string[], offset: number, job: string, binding?: string): string {
  const folder = binding ? `migrations/${binding}/` : "migrations/";
  const numbers = earlier
    .filter((path) => path.startsWith(folder))
    .map((path) => Number(/^\d*/.exec(path.slice(folder.length))?.[0]));
  return `${folder}${String(Math.max(0, ...numbers) + offset).padStart(4, "0")}_${job.replaceAll(/[^a-z0-9]/g, "_")}.sql`;
}
