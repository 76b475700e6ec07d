import { contentsOf, type ShippedLibrary } from "../../domain/catalogue.ts";
import { bullets, prompt, section } from "./sections.ts";

export type OwnersSupplies = {
  files: { path: string; bytes: number; isNew: boolean }[];
  libraries: ShippedLibrary[];
};

const MOST_NAMED = 40;

const capped = (items: readonly string[]): string[] =>
  items.length > MOST_NAMED ? [...items.slice(0, MOST_NAMED), `and ${items.length - MOST_NAMED} more`] : [...items];

function libraryLine(library: ShippedLibrary): string {
  const { path, exports } = library;
  const onlyDefault = exports.join() === "default" ? " (import it whole: import name from …)" : "";
  const offers = exports.length > 0 ? `; exports ${capped(exports).join(", ")}${onlyDefault}` : "";
  return `${path}: ${contentsOf(library)}${offers}`;
}

/** Names what the owner has put in the app. Its content is never shown. */
export function suppliesSections({ files, libraries }: OwnersSupplies): string {
  const lines = files
    .toSorted((a, b) => Number(b.isNew) - Number(a.isNew))
    .map(({ path, bytes, isNew }) => {
      const size = `${Math.ceil(bytes / 1024)} KB`;
      return `${path.slice("public".length)} (${size}${isNew ? "; new with this change, so plan its use" : ""})`;
    });
  return prompt(
    section(
      "The owner's files. They are in the app already, served at these addresses, and belong to no task. Pages use a logo or font as it is. A mock-up is for pages to resemble, never to display",
      bullets(capped(lines)),
    ),
    section(
      "Libraries that the owner has added. Import them as they are: they are in no list of the blueprint",
      bullets(capped(libraries.map(libraryLine))),
    ),
  );
}
