import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { alg, Graph } from "@dagrejs/graphlib";
import { expect, test } from "vitest";
import { packagePath } from "../src/domain/package-root.ts";

const LAYERS = [
  "domain",
  "bindings",
  "rules",
  "store",
  "cloudflare",
  "proof",
  "models",
  "agents",
  "workflows",
  "evals",
  "operations",
  "surfaces",
];
const HEAVY = /^(@mastra\/|miniflare|wrangler|playwright-core|openai|pino|@modelcontextprotocol\/)/;
const DOES_IO = /^node:(fs|child_process|net|https?|os|process)/;

type Import = { from: string; to: string; eager: boolean };

const src = packagePath("src");
const layerOf = (path: string): number => LAYERS.indexOf(path.split("/")[0] ?? "");

function importsOf(from: string): Import[] {
  const source = readFileSync(join(src, from), "utf8");
  const target = (name: string): string => (name.startsWith(".") ? posix.join(posix.dirname(from), name) : name);
  const declared = source.matchAll(/^(?:import|export) (type )?(?:[\w\s{},*]+ from )?"([^"]+)";$/gm);
  const lazy = source.matchAll(/\bimport\(\s*"([^"]+)"\s*\)/g);
  return [
    ...[...declared].map(([, typeOnly, name = ""]) => ({ from, to: target(name), eager: !typeOnly })),
    ...[...lazy].map(([, name = ""]) => ({ from, to: target(name), eager: false })),
  ];
}

const files = readdirSync(src, { recursive: true, encoding: "utf8" })
  .map((path) => path.split(sep).join("/"))
  .filter((path) => path.endsWith(".ts") && path.includes("/"));
const imports = files.flatMap(importsOf);

test("every folder of src/ is a layer, and imports only from those before it", () => {
  expect(files.filter((file) => layerOf(file) === -1)).toEqual([]);
  expect(imports.filter(({ from, to }) => layerOf(to) > layerOf(from))).toEqual([]);
});

test("domain, bindings and rules do no I/O", () => {
  const pure = imports.filter(({ from }) => layerOf(from) < LAYERS.indexOf("store"));
  expect(pure.filter(({ to, eager }) => DOES_IO.test(to) || (HEAVY.test(to) && eager))).toEqual([]);
});

test("the command line and the table of operations load nothing heavy up front", () => {
  const loaded = new Set(["surfaces/cli/main.ts", "operations/table.ts"]);
  for (const file of loaded) {
    for (const { from, to, eager } of imports) if (eager && from === file) loaded.add(to);
  }
  expect(loaded).toContain("store/runs/runs.ts");
  expect(loaded).not.toContain("acorn");
  expect(imports.filter(({ from, to, eager }) => eager && loaded.has(from) && HEAVY.test(to))).toEqual([]);
});

test("no file imports itself by way of others, even for a type", () => {
  const graph = new Graph();
  for (const { from, to } of imports) graph.setEdge(from, to);
  expect(graph.hasEdge("operations/table.ts", "operations/runs/reading.ts")).toBe(true);
  expect(alg.findCycles(graph)).toEqual([]);
});
