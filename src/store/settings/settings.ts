import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Settings } from "../../domain/settings.ts";
import { ROLES, type Role } from "../../domain/turn.ts";
import { readEnvFile } from "./env-file.ts";

type Variables = Record<string, string | undefined>;

/** Flags win over the environment, and the environment over `.env`. An empty variable counts as not set. */
export function loadSettings(
  flags: { model?: string; verbose?: boolean },
  cwd: string = process.cwd(),
  env: NodeJS.ProcessEnv = process.env,
): Settings {
  const fromFile = withoutBlanks(readEnvFile(join(cwd, ".env")));
  const fromEnvironment = withoutBlanks(env);
  const merged = { ...fromFile, ...fromEnvironment };
  const models: Settings["models"] = {};
  for (const role of ROLES) {
    const model = flags.model?.trim() || modelOf(role, fromEnvironment, fromFile);
    if (model) models[role] = model;
  }
  return {
    cwd: resolve(cwd),
    home: folder(cwd, merged.WORKERWRIGHT_HOME ?? ".workerwright"),
    out: folder(cwd, merged.WORKERWRIGHT_OUT ?? "workers-out"),
    models,
    env: merged,
    verbose: flags.verbose ?? false,
  };
}

const withoutBlanks = (variables: Variables): Variables =>
  Object.fromEntries(Object.entries(variables).filter(([, value]) => value?.trim()));

/** Each variable is looked up in the environment and then `.env`. The narrowest one that is set wins. */
function modelOf(role: Role, ...sources: Variables[]): string | undefined {
  const builder = role === "engineer" || role === "designer" ? ["WORKERWRIGHT_BUILDER_MODEL"] : [];
  return [`WORKERWRIGHT_${role.toUpperCase()}_MODEL`, ...builder, "WORKERWRIGHT_MODEL"]
    .flatMap((name) => sources.map((source) => source[name]?.trim()))
    .find(Boolean);
}

/** No shell reads `.env`, so a leading `~` is expanded here. */
const folder = (cwd: string, path: string): string => resolve(cwd, path.trim().replace(/^~(?=$|[\\/])/, homedir));
