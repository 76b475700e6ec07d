import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, posix } from "node:path";
import { type Config, type Service, serializeConfig, type Worker_Module } from "miniflare";
import { hostService } from "../../bindings/sandbox-parts.ts";
import { packagePath } from "../../domain/package-root.ts";
import { parseScript } from "../../rules/code/syntax.ts";
import type { AppSource } from "./source.ts";

const MEMORY_LIMIT_MB = 128;
const HOST_DATE = "2026-09-01";

/** Miniflare's own simulators of KV and R2. They are read from its exact, pinned version. */
const miniflareModule = (name: string, file: string): Worker_Module => ({
  name,
  esModule: readFileSync(join(dirname(createRequire(import.meta.url).resolve("miniflare")), "workers", file), "utf8"),
});

function ownModules(folder: "guest" | "host", prefix = ""): Worker_Module[] {
  const dir = packagePath("assets", "sandbox", folder);
  return readdirSync(dir).map((name) => ({ name: prefix + name, esModule: readFileSync(join(dir, name), "utf8") }));
}

const miniflareModules = (files: Record<string, string> = {}): Worker_Module[] =>
  Object.entries(files).map(([name, file]) => miniflareModule(name, file));

/** A built-in module's export cannot be wrapped from outside, so a module that uses this one imports a stand-in. */
function withWatchedWaitUntil(path: string, source: string): string {
  if (!source.includes("cloudflare:workers") || !source.includes("waitUntil")) return source;
  const standIn = posix.relative(posix.dirname(path), "__sandbox/workers.js");
  const parsed = parseScript({ source, line: 1 });
  const imports = "program" in parsed ? parsed.program.body.filter((node) => node.type === "ImportDeclaration") : [];
  return imports
    .filter((node) => node.source.value === "cloudflare:workers")
    .reduceRight((text, { source: { start, end } }) => `${text.slice(0, start)}"${standIn}"${text.slice(end)}`, source);
}

/** The app's modules, behind an entry that puts them on the sandbox's clock. */
function appService({ config, parts, modules }: AppSource): Service {
  const classes = [...new Set(parts.objects.map(({ className }) => className))];
  const entry = [
    'export { default, SandboxControl } from "./entry.js";',
    'import { objectClass } from "./objects.js";',
    ...classes.map(
      (name, index) =>
        `const class${index} = objectClass(${JSON.stringify(name)}); export { class${index} as ${JSON.stringify(name)} };`,
    ),
  ];
  return {
    name: "app",
    worker: {
      modules: [
        { name: "__sandbox/main.js", esModule: entry.join("\n") },
        ...ownModules("guest", "__sandbox/"),
        ...modules.map(({ name, esModule }) => ({ name, esModule: withWatchedWaitUntil(name, esModule) })),
      ],
      compatibilityDate: config.compatibility_date,
      compatibilityFlags: [...new Set([...config.compatibility_flags, "nodejs_als"])],
      bindings: [
        { name: "SANDBOX_OUTSIDE", service: { name: "outside" } },
        { name: config.assets.binding, service: { name: "assets" } },
        ...parts.app,
      ],
      globalOutbound: hostService("Outbound"),
      cacheApiOutbound: hostService("EmptyCache"),
      durableObjectNamespaces: classes.map((className) => ({
        className,
        uniqueKey: `app-${className}`,
        enableSql: true,
      })),
      durableObjectStorage: { localDisk: "disk" },
    },
  };
}

/** The edge, the stores and the controls. */
function hostWorker({ parts }: AppSource, token: string): Service {
  const stores = [{ namespace: "SQL", className: "SqlObject", module: "sql-object.js" }, ...parts.simulators];
  const entry = [
    ...["control.js", "ingress.js", "services.js"].map((file) => `export * from "./${file}";`),
    ...stores.map(({ className, module }) => `export { ${className} } from "./${module}";`),
  ];
  return {
    name: "host",
    worker: {
      modules: [
        { name: "main.js", esModule: entry.join("\n") },
        ...ownModules("host"),
        ...parts.simulators.flatMap((simulator) => miniflareModules(simulator.miniflareModules)),
      ],
      compatibilityDate: HOST_DATE,
      compatibilityFlags: ["experimental", "service_binding_extra_handlers", "unsafe_module"],
      bindings: [
        { name: "TOKEN", text: token },
        { name: "APP", service: { name: "app" } },
        { name: "CONTROL", service: { name: "app", entrypoint: "SandboxControl" } },
        { name: "SANDBOX_OUTSIDE", service: { name: "outside" } },
        { name: "MINIFLARE_BLOBS", service: { name: "disk" } },
        ...stores.map(({ namespace, className }) => ({ name: namespace, durableObjectNamespace: { className } })),
        ...parts.host,
      ],
      globalOutbound: hostService("Outbound"),
      durableObjectNamespaces: stores.map(({ namespace, className }) => ({
        className,
        uniqueKey: namespace,
        enableSql: true,
      })),
      durableObjectStorage: { localDisk: "disk" },
    },
  };
}

/**
 * One config serves every world of an app: the folder and the addresses are given on workerd's command line.
 * It has no network service, so there is no way out.
 */
export function workerdConfig(source: AppSource, token: string): Buffer {
  const inNode = (name: string): Service => ({
    name,
    external: { http: { injectRequestHeaders: [{ name: "x-sandbox-service", value: `${name} ${token}` }] } },
  });
  const config: Config = {
    services: [
      appService(source),
      hostWorker(source, token),
      inNode("outside"),
      inNode("assets"),
      { name: "disk", disk: { writable: true, allowDotfiles: true } },
      { name: "internet", network: { allow: [] } },
    ],
    sockets: [
      { name: "ingress", http: {}, service: { name: "host", entrypoint: "Ingress" } },
      { name: "control", address: "127.0.0.1:0", http: {}, service: { name: "host", entrypoint: "Control" } },
    ],
    extensions: [
      {
        modules: [
          miniflareModule("miniflare:shared", "shared/index.worker.js"),
          ...source.parts.simulators.flatMap((simulator) => miniflareModules(simulator.miniflareExtensions)),
        ],
      },
    ],
    v8Flags: [`--max-old-space-size=${MEMORY_LIMIT_MB}`],
  };
  return serializeConfig(config);
}
