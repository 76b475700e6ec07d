import { kindOf } from "../bindings/table.ts";
import type { Blueprint } from "../domain/blueprint.ts";

const LARGE_BODY_BYTES = 10 * 1024 * 1024;

/** What a local run cannot prove about this app. */
export function productionNotes(blueprint: Blueprint): string[] {
  const bodies = blueprint.routes.flatMap(({ body }) => body ?? []);
  const hashes = bodies.some(({ fields }) => fields.some(({ sensitive }) => sensitive === "password"));
  const kinds = new Set(blueprint.bindings.map(({ kind }) => kind));
  return [
    "CPU time is not measured here. The free plan allows 10 ms for each request, the paid plan 30 s.",
    ...(hashes ? ["Hashing a password properly takes more than the free plan's 10 ms of CPU time."] : []),
    ...(bodies.some(({ maxBytes }) => maxBytes > LARGE_BODY_BYTES)
      ? ["A large upload is held in memory. In production, requests that run at the same time share 128 MB."]
      : []),
    ...[...kinds].flatMap((kind) => kindOf({ kind }).notes.production ?? []),
    ...(blueprint.outbound.length > 0 ? ["Calls to other servers were answered by the scenarios' mocks."] : []),
  ];
}
