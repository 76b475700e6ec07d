import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Esbuild from "esbuild";
import { z } from "zod";
import type { BundledPackage } from "../../domain/catalogue.ts";
import { namesIn } from "../../store/files/disk.ts";

export type Bundle = {
  /** One ES module that imports nothing, headed by the licence of each package in it. */
  text: string;
  packages: BundledPackage[];
  exports: string[];
  /** Every file that was read, relative to the folder that it was bundled in. */
  inputs: string[];
};

const manifestSchema = z.object({ name: z.string(), version: z.string(), license: z.string().catch("unstated") });

/** Bundles `entry`, a file or a package's name, from what is installed at `dir`. No code of a package is run. */
export function bundle(dir: string, entry: string, target: "worker" | "pages"): Bundle {
  // Loaded here, since most builds take no library.
  const { buildSync } = createRequire(import.meta.url)("esbuild") as typeof Esbuild;
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: dir,
    entryPoints: [entry],
    bundle: true,
    format: "esm",
    platform: "browser",
    conditions: target === "worker" ? ["workerd", "worker", "module"] : ["module"],
    target: "es2023",
    minify: true,
    lineLimit: 500,
    legalComments: "eof",
    // No tsconfig above the folder may sway the result.
    tsconfigRaw: {},
    logLevel: "silent",
    metafile: true,
    write: false,
  });
  const [output] = Object.values(metafile.outputs);
  const used = Object.entries(output?.inputs ?? {}).filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  const folders = new Set(used.flatMap(([path]) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const found = [...folders]
    .map((folder) => readPackage(join(dir, folder)))
    .sort((a, b) => (a.manifest.name < b.manifest.name ? -1 : 1));
  const notices = found.map(
    ({ manifest, terms }) => `${manifest.name} ${manifest.version} (${manifest.license})\n${terms}`,
  );
  const header = ["Vendored by Workerwright. Do not edit it.", ...notices].join("\n\n").replaceAll("*/", "* /");
  return {
    text: `/*! ${header}\n*/\n${outputFiles[0]?.text}`.replaceAll("\r\n", "\n"),
    packages: found.map(({ manifest }) => manifest),
    exports: output?.exports ?? [],
    inputs: Object.keys(metafile.inputs),
  };
}

function readPackage(folder: string): { manifest: BundledPackage; terms: string } {
  const read = (name: string): string => readFileSync(join(folder, name), "utf8").trim();
  const licences = namesIn(folder).filter((name) => /^(licen[cs]e([-.].*)?|copying|notice(\.\w+)?)$/i.test(name));
  return {
    manifest: manifestSchema.parse(JSON.parse(read("package.json"))),
    terms: licences.sort().map(read).join("\n\n"),
  };
}
