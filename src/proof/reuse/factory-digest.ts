import { join } from "node:path";
import { packagePath } from "../../domain/package-root.ts";
import { readIfPresent } from "../../store/files/disk.ts";
import { readFolder } from "../../store/files/trees.ts";
import { contentKey } from "../tools.ts";

const PROVING_LAYERS = ["domain", "bindings", "rules", "cloudflare", "proof"];
const PROVING_ASSETS = ["sandbox", "browser", "proof", "isolate"];

let known: string | undefined;

/** Of the factory's own code that decides a proof. Its version number would miss a checkout between releases. */
export function factoryDigest(): string {
  known ??= contentKey(
    {},
    process.version,
    readIfPresent(packagePath("package.json"))?.toString(),
    PROVING_LAYERS.map((layer) => contentKey(readFolder(join(import.meta.dirname, "..", "..", layer)))),
    PROVING_ASSETS.map((folder) => contentKey(readFolder(packagePath("assets", folder)))),
  );
  return known;
}
