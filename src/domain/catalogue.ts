import { z } from "zod";

export const SIDES = ["worker", "pages", "both"] as const;
export type Side = (typeof SIDES)[number];

const FOLDERS: Record<Side, string[]> = { worker: ["src"], pages: ["public"], both: ["src", "public"] };

/** Where each library can run. Its module is `assets/libraries/NAME.js`, and its note `notes/libraries/NAME.md`. */
export const CATALOGUE = {
  markdown: "both",
  jwt: "worker",
  csv: "both",
  time: "both",
  ical: "both",
  qr: "both",
  charts: "pages",
  icons: "pages",
} as const satisfies Record<string, Side>;
export type LibraryName = keyof typeof CATALOGUE;

export const librarySchema = z.strictObject({
  name: z.enum(Object.keys(CATALOGUE) as LibraryName[]),
  for: z.enum(SIDES),
});

/** The Worker and the pages each import only from their own folder, so each gets a copy. */
export const vendorPaths = (name: string, side: Side): string[] =>
  FOLDERS[side].map((folder) => `${folder}/vendor/${name}.js`);

const packageSchema = z.object({ name: z.string(), version: z.string(), license: z.string() });
export type BundledPackage = z.infer<typeof packageSchema>;

/** One vendored file, as the app's list of libraries records it. */
export const vendoredSchema = z.object({
  path: z.string(),
  from: z.enum(["catalogue", "npm"]),
  packages: z.array(packageSchema).describe("All whose code is in the file"),
  exports: z.array(z.string()),
  sha256: z.string(),
});
export type Vendored = z.infer<typeof vendoredSchema>;

export const shippedLibrarySchema = vendoredSchema.extend({
  from: z.enum(["catalogue", "npm", "hand", "edited"]).describe("hand and edited: what the file holds is not known"),
});
export type ShippedLibrary = z.infer<typeof shippedLibrarySchema>;

/** Such as `markdown-it 15.0.3, xss 1.0.17`. */
export function contentsOf({ from, packages }: ShippedLibrary): string {
  if (from === "hand") return "put there by hand";
  if (from === "edited") return "edited by hand";
  return packages.map(({ name, version }) => `${name} ${version}`).join(", ");
}
