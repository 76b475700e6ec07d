import { classNameOf } from "../../bindings/durable-object.ts";
import { resourceSuffix } from "../../bindings/names.ts";
import { type Binding, type Blueprint, type Route, splitExportRef } from "../../domain/blueprint.ts";
import { pageFilePath, refsOf } from "../../rules/blueprint/refs.ts";
import { mayBeRepeated } from "../../rules/blueprint/retries.ts";
import { type Endpoint, endpointsOf } from "../../rules/blueprint/routes.ts";
import { OWN_ROUTES } from "../../rules/code/factory-files.ts";
import { homeOf } from "../../rules/pages/pages.ts";
import { GENERATED_NOTICE, lines, quote } from "./literal.ts";

/** Turns `src/notes.js#create` into `notesModule.create`. */
type Link = (ref: string) => string;

/** The text of `src/index.js`. The objects of the `migrated` bindings apply migrations. */
export function entrySource(blueprint: Blueprint, migrated: readonly string[]): string {
  const isComposed = ({ name, parts = [] }: Binding): boolean => parts.length > 0 || migrated.includes(name);
  const composed = blueprint.bindings.filter(isComposed);
  const { plain = [], linked = [] } = Object.groupBy(refsOf(blueprint), ({ kind, file, name }) =>
    kind === "class" && !composed.some((binding) => binding.class === `${file}#${name}`) ? "plain" : "linked",
  );
  const modules = moduleNames(linked.map(({ file }) => file));
  const link: Link = (ref) => {
    const { file, name } = splitExportRef(ref);
    return `${modules.get(file)}.${name}`;
  };
  const classes = [
    ...plain.map(({ file, name }) => `export { ${name} } from ${specifier(file)};`),
    ...composed.map((binding) => composedClass(binding, link, migrated.includes(binding.name))),
  ];
  const kitHooks = kitHooksOf(blueprint);
  const fromKit = Object.values(kitHooks);
  const hooks = (["middleware", "notFound", "onError"] as const).flatMap((hook) => {
    const ref = blueprint[hook];
    const handler = ref ? link(ref) : kitHooks[hook];
    return handler ? [`    ${hook}: ${handler},`] : [];
  });
  const home = homeOf(blueprint);
  const triggers = triggerBlocks(blueprint, link);
  const makers = triggers.map(({ maker }) => maker).sort();
  return lines(
    `// ${GENERATED_NOTICE} Routes of your own go in ${OWN_ROUTES}.`,
    fromKit.length > 0 ? [`import { ${fromKit.join(", ")} } from "./factory/error-pages.js";`] : [],
    migrated.length > 0
      ? [
          'import * as migrations from "./factory/object-migrations.js";',
          'import { withMigrations } from "./factory/objects.js";',
        ]
      : [],
    blueprint.routes.some((route) => isRepeatable(blueprint, route))
      ? ['import { repeatable } from "./factory/idempotency.js";']
      : [],
    'import { createRouter } from "./factory/router.js";',
    makers.length > 0 ? [`import { ${makers.join(", ")} } from "./factory/triggers.js";`] : [],
    `import ownRoutes from ${specifier(OWN_ROUTES)};`,
    [...modules].map(([file, name]) => `import * as ${name} from ${specifier(file)};`),
    classes.length > 0 ? ["", ...new Set(classes)] : [],
    "",
    "export default {",
    "  fetch: createRouter({",
    home ? [`    home: ${quote(home)},`] : [],
    hooks,
    "    // The first route that fits a request answers it.",
    "    routes: [",
    "      ...ownRoutes,",
    endpointsOf(blueprint).flatMap((endpoint) => routeLines(blueprint, endpoint, link)),
    "    ],",
    "  }),",
    triggers.flatMap(({ key, maker, entries }) => [`  ${key}: ${maker}([`, ...entries, "  ]),"]),
    "};",
  );
}

/** The kit's error pages stand in for the hooks that the blueprint leaves out. An `onError` also words the 404. */
function kitHooksOf({ kit, notFound, onError }: Blueprint): Record<string, string> {
  return kit?.includes("pages") && !onError
    ? { onError: "errorPage", ...(!notFound && { notFound: "notFoundPage" }) }
    : {};
}

const isRepeatable = (blueprint: Blueprint, route: Route): boolean =>
  (blueprint.kit?.includes("idempotency") ?? false) && mayBeRepeated(blueprint, route);

/** The class with each of its parts laid over it, in the blueprint's order. */
function composedClass(binding: Binding, link: Link, migrates: boolean): string {
  const whole = (binding.parts ?? []).reduce((base, part) => `${link(part)}(${base})`, link(binding.class ?? ""));
  const base = migrates ? `withMigrations(${whole}, migrations.${binding.name})` : whole;
  return `export class ${classNameOf(binding)} extends ${base} {}`;
}

const specifier = (file: string): string => quote(file.replace(/^src\//, "./"));

function moduleNames(files: string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const file of [...new Set(files)].sort()) {
    const stem = file
      .replace(/^src\/|\.js$/g, "")
      .replace(/[^A-Za-z0-9]+(.?)/g, (_, letter: string) => letter.toUpperCase())
      .replace(/^\d/, "_$&");
    const taken = [...names.values()].includes(`${stem}Module`);
    names.set(file, `${stem}Module${taken ? names.size : ""}`);
  }
  return names;
}

function routeLines(blueprint: Blueprint, endpoint: Endpoint, link: Link): string[] {
  const properties = [`method: ${quote(endpoint.method)}`, `path: ${quote(endpoint.path)}`];
  if ("page" in endpoint) {
    properties.push(`file: ${quote(pageFilePath(endpoint.page.file ?? "").replace(/^public/, ""))}`);
  } else {
    const { scheme, signIn, body, handler } = endpoint.route;
    const guard = blueprint.schemes.find(({ name }) => name === scheme)?.guard;
    if (scheme) properties.push(`guard: ${guard && link(guard)}`);
    if (signIn) properties.push(`signIn: ${quote(signIn)}`);
    if (body) properties.push(`body: ${bodyRule(body)}`);
    const database = blueprint.bindings.find(({ kind }) => kind === "d1")?.name;
    properties.push(
      `handler: ${isRepeatable(blueprint, endpoint.route) ? `repeatable((env) => env.${database}, ${link(handler)})` : link(handler)}`,
    );
  }
  const short = `      { ${properties.join(", ")} },`;
  return short.length <= 120 ? [short] : ["      {", ...properties.map((text) => `        ${text},`), "      },"];
}

function bodyRule({ kind, maxBytes, fields }: NonNullable<Route["body"]>): string {
  const checked = fields
    .filter(({ type }) => kind !== "raw" && type !== "any")
    .map(({ name, type }) => `${propertyKey(name)}: ${quote(type === "text" ? "string" : type)}`);
  return `{ kind: ${quote(kind)}, maxBytes: ${maxBytes}${checked.length > 0 ? `, fields: { ${checked.join(", ")} }` : ""} }`;
}

function propertyKey(name: string): string {
  if (name === "__proto__") return `[${quote(name)}]`;
  return /^[A-Za-z_]\w*$/.test(name) ? name : quote(name);
}

function triggerBlocks(blueprint: Blueprint, link: Link): { key: string; maker: string; entries: string[] }[] {
  const jobs = blueprint.triggers
    .filter(({ kind }) => kind === "cron")
    .map(({ schedule = "", handler = "" }) => `    { schedule: ${quote(schedule)}, handler: ${link(handler)} },`);
  const consumers = blueprint.triggers
    .filter(({ kind }) => kind === "queue")
    .map(({ binding = "", handler = "" }) => ({ suffix: resourceSuffix(binding), handler }))
    .sort((a, b) => b.suffix.length - a.suffix.length)
    .map(({ suffix, handler }) => `    { suffix: ${quote(suffix)}, handler: ${link(handler)} },`);
  return [
    { key: "scheduled", maker: "createScheduler", entries: jobs },
    { key: "queue", maker: "createConsumer", entries: consumers },
  ].filter(({ entries }) => entries.length > 0);
}
