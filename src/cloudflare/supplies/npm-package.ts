import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { BuildFailure } from "esbuild";
import { z } from "zod";
import { blueprintSchema } from "../../domain/blueprint.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { parseJson } from "../../domain/json.ts";
import type { Settings } from "../../domain/settings.ts";
import { assertAllowed, cannotRun, type PackageRequest } from "../../rules/code/packages.ts";
import { writeFiles } from "../../store/files/trees.ts";
import { runCommand } from "../../store/processes/commands.ts";
import { createSandbox } from "../sandbox/sandbox.ts";
import { wranglerConfig } from "../scaffold/wrangler-config.ts";
import { type Bundle, bundle } from "./bundle.ts";

type Target = "worker" | "pages";

/** Of the 3 MB that a free Worker may take compressed, this leaves most to the app. */
const MAX_BUNDLE_BYTES = 2 * 1024 * 1024;

/** npm finds the user's registry and login through these. Keys for models and for Cloudflare stay out. */
const NPM_SETTINGS = /^(npm_config_\w+|NPM_TOKEN|NODE_AUTH_TOKEN|HOME|USERPROFILE|(LOCAL)?APPDATA)$/i;

const NPM_FLAGS = [
  "--ignore-scripts",
  // A dependency from git is built by its own scripts, whatever the flag above says.
  "--git=git-is-not-allowed",
  "--allow-git=none",
  "--global=false",
  "--dry-run=false",
  "--no-bin-links",
  "--no-audit",
  "--no-fund",
  "--no-update-notifier",
  "--json",
];

const npmErrorSchema = z.object({ error: z.object({ code: z.unknown(), summary: z.string() }) });

async function install(dir: string, request: PackageRequest, env: Settings["env"], signal: AbortSignal): Promise<void> {
  const wanted = { private: true, dependencies: { [request.name]: request.version } };
  writeFiles(dir, { "package.json": JSON.stringify(wanted) });
  const passed = Object.entries(env).flatMap(([name, value]) =>
    value && NPM_SETTINGS.test(name) ? [[name, value]] : [],
  );
  const result = await runCommand("npm", ["install", ...NPM_FLAGS], {
    cwd: dir,
    env: Object.fromEntries(passed),
    signal,
  });
  if (result.exitCode === 0) return;
  signal.throwIfAborted();
  const error = npmErrorSchema.safeParse(parseJson(result.stdout)).data?.error;
  const reason = (error?.summary ?? result.stderr).trim().slice(0, 400);
  if (error?.code === "E404" || error?.code === "ETARGET") {
    throw new FactoryError("input", {
      code: "package_not_found",
      message: `npm cannot find ${request.name}@${request.version}, or a package that it needs: ${reason}`,
      hint: `Check the name and version with \`npm view ${request.name} versions\`.`,
    });
  }
  if (["EBADPLATFORM", "EALLOWGIT", "ENOGIT"].includes(String(error?.code))) throw cannotRun(request.name, reason);
  throw new FactoryError("unavailable", {
    code: "registry_unavailable",
    message: `npm could not fetch ${request.name}: ${reason}`,
    hint: "Check the network and `npm config get registry`, then try again. The app is untouched.",
  });
}

function bundlePackage(dir: string, { name }: PackageRequest, target: Target): Bundle {
  let made: Bundle;
  try {
    made = bundle(dir, name, target);
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    const reasons = [...new Set(errors.map(({ text }) => text))].slice(0, 3).join("; ");
    throw cannotRun(name, `it needs Node, or files that are not JavaScript (${reasons})`);
  }
  // Whatever it took from this machine would be published with the app.
  const stray = made.inputs.find((path) => !/^(node_modules\/|\(disabled\):|<)/.test(path));
  if (stray) throw cannotRun(name, "it imports a file from outside its own packages");
  for (const inside of made.packages) assertAllowed(inside.name, name);
  if (Buffer.byteLength(made.text) <= MAX_BUNDLE_BYTES) return made;
  throw new FactoryError("input", {
    code: "package_too_large",
    message: `${name} comes to ${Math.ceil(Buffer.byteLength(made.text) / 1024)} KB; the limit is ${MAX_BUNDLE_BYTES / 1024} KB.`,
    hint: "Choose a smaller package.",
  });
}

/** Loads the module in the Workers runtime, where it can reach neither the network nor this machine's files. */
async function assertStarts(dir: string, name: string, { text }: Bundle): Promise<void> {
  const empty = blueprintSchema.parse({ files: [{ path: "src/index.js", task: "trial", purpose: "Loads it" }] });
  writeFiles(dir, {
    "wrangler.jsonc": JSON.stringify(wranglerConfig("trial", empty, [])),
    "src/vendor/library.js": text,
    "src/index.js": 'import "./vendor/library.js";\nexport default { fetch: () => new Response() };\n',
  });
  const sandbox = createSandbox();
  try {
    await sandbox.load(dir);
  } catch (error) {
    if (!(error instanceof FactoryError) || error.code !== "boot_failed") throw error;
    throw cannotRun(name, messageOf(error).slice(0, 300), "If it is made for the browser, add it with --for pages.");
  } finally {
    await sandbox.close();
  }
}

/** Fetches a package with the user's own npm, in a scratch folder, and bundles it for each target. */
export async function fetchBundles(
  request: PackageRequest,
  targets: readonly Target[],
  { env, signal }: { env: Settings["env"]; signal: AbortSignal },
): Promise<{ target: Target; bundle: Bundle }[]> {
  assertAllowed(request.name);
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "workerwright-add-")));
  try {
    await install(dir, request, env, signal);
    const made = targets.map((target) => ({ target, bundle: bundlePackage(dir, request, target) }));
    const forWorker = made.find(({ target }) => target === "worker");
    if (forWorker) await assertStarts(join(dir, "trial"), request.name, forWorker.bundle);
    return made;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
