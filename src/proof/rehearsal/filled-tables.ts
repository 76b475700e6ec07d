import type { Sandbox } from "../../cloudflare/sandbox/types.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import { objectBindingOf } from "../../domain/migrations.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { Files } from "../../domain/spec.ts";
import { type Census, droppedParents, partsOf } from "../../rules/code/dropped-parents.ts";
import { closing } from "../tools.ts";

const DEADLINE_MS = 60_000;

type Answer = { censuses: Census[] } | { error: string };
export type FilledRun = { findings: Finding[]; notes: string[] };

/**
 * Runs each wanted migration that drops a table on a database in which every table holds rows. The seed cannot stand
 * in for this, since it may leave a table empty.
 */
export async function runOnFilledTables(
  sandbox: Sandbox,
  migrations: Files,
  wanted: (path: string) => boolean,
): Promise<FilledRun> {
  const all = Object.keys(migrations)
    .sort()
    .map((path) => ({ path, parts: partsOf(migrations[path] ?? "") }));
  const before = (path: string) =>
    all.filter((other) => other.path < path && objectBindingOf(other.path) === objectBindingOf(path));
  const risky = all.filter(
    ({ path, parts }) => before(path).length > 0 && wanted(path) && parts.some(({ drops }) => drops),
  );
  const result: FilledRun = { findings: [], notes: [] };
  if (risky.length === 0) return result;

  await closing(await sandbox.load(packagePath("assets/proof/filled-tables")), async (app) =>
    closing(await app.open({ secrets: {} }), async ({ url }) => {
      for (const { path, parts } of risky) {
        const earlier = before(path).flatMap((other) => other.parts.map(({ sql }) => sql));
        const body = JSON.stringify({ earlier, parts: parts.map(({ sql }) => sql) });
        const answer = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout(DEADLINE_MS) })
          .then((response) => response.json() as Promise<Answer>)
          .catch((error: unknown) => ({ error: messageOf(error) }));
        if ("censuses" in answer) result.findings.push(...droppedParents(path, parts, answer.censuses));
        // Made-up rows may not suit a sound migration, one that reads JSON for example.
        else result.notes.push(`${path} drops a table, and could not be tried on made-up rows: ${answer.error}`);
      }
    }),
  );
  return result;
}
