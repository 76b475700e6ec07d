import type { LibraryName } from "../../domain/catalogue.ts";
import { packagePath } from "../../domain/package-root.ts";
import { type Bundle, bundle } from "./bundle.ts";

const bundles = new Map<LibraryName, Bundle>();

/** A library of the catalogue, from this package's own pinned dependencies. It needs no network. */
export function catalogueBundle(name: LibraryName): Bundle {
  const made = bundles.get(name) ?? bundle(packagePath(), `./assets/libraries/${name}.js`, "pages");
  bundles.set(name, made);
  return made;
}
