import { FactoryError } from "../../domain/errors.ts";
import { readFolder } from "../../store/files/trees.ts";
import { type AppConfig, readAppConfig } from "../config.ts";

/** The app's bindings, as the code in assets/sandbox needs to know them. */
export type Layout = {
  main: string;
  d1: string | undefined;
  kv: string[];
  r2: string[];
  objects: { name: string; className: string }[];
  producers: { name: string; queue: string }[];
  rateLimits: { name: string; limit: number; period: number }[];
  ai: string | undefined;
  vars: AppConfig["vars"];
};

/** An app as it stood when it was read. Later edits to its folder do not reach it. */
export type AppSource = {
  config: AppConfig;
  layout: Layout;
  modules: { name: string; esModule: string }[];
  assets: Map<string, Uint8Array>;
  migrations: { name: string; sql: string }[];
};

const layoutOf = (config: AppConfig): Layout => ({
  main: config.main,
  d1: config.d1_databases[0]?.binding,
  kv: config.kv_namespaces.map(({ binding }) => binding),
  r2: config.r2_buckets.map(({ binding }) => binding),
  objects: config.durable_objects.bindings.map(({ name, class_name }) => ({ name, className: class_name })),
  producers: config.queues.producers.map(({ binding, queue }) => ({ name: binding, queue })),
  rateLimits: config.ratelimits.map(({ name, simple }) => ({ name, ...simple })),
  ai: config.ai?.binding,
  vars: config.vars,
});

export function readSource(dir: string): AppSource {
  const config = readAppConfig(dir);
  const files = Object.entries(readFolder(dir));
  const matching = (pattern: RegExp) => files.filter(([path]) => pattern.test(path));
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  return {
    config,
    layout: layoutOf(config),
    modules: matching(/^src\/.*\.js$/).map(([name, bytes]) => ({ name, esModule: text(bytes) })),
    assets: new Map(matching(/^public\//).map(([path, bytes]) => [path.slice("public".length), bytes])),
    migrations: matching(/^migrations\/[^/]+\.sql$/).map(([path, bytes]) => ({
      name: path.slice("migrations/".length),
      sql: text(bytes),
    })),
  };
}

export const bootFailed = (reason: string): FactoryError =>
  new FactoryError("failed", {
    code: "boot_failed",
    message: `The Worker does not start: ${reason}`,
    hint: "Mend the module that this names. Code at a module's top level may not fetch, wait or loop.",
  });
