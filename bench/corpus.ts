import { suppliesFor } from "../src/cloudflare/supplies/supplies.ts";
import { packagePath } from "../src/domain/package-root.ts";
import { isVendorPath } from "../src/rules/code/vendored.ts";
import { readAppSpec } from "../src/store/app/spec.ts";
import { readFolder } from "../src/store/files/trees.ts";

/** A finished sample app. Its libraries are not kept in the corpus, so they are vendored from the catalogue again. */
export function corpusFiles(name: string): Record<string, Uint8Array> {
  const dir = packagePath("test", "corpus", name);
  const supplies = Object.entries(suppliesFor(readAppSpec(dir).blueprint).files);
  const libraries = supplies.filter(([path]) => isVendorPath(path)).map(([path, text]) => [path, Buffer.from(text)]);
  return { ...readFolder(dir), ...Object.fromEntries(libraries) };
}
