import { execFile } from "node:child_process";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { describeLogin } from "../../cloudflare/deploy/account.ts";
import { HOW_TO_LOG_IN } from "../../cloudflare/deploy/login.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { ROLES } from "../../domain/turn.ts";
import { modelsFor } from "../../models/spec.ts";
import { findBrowser } from "../../proof/browser/locate.ts";
import { runCommand } from "../../store/processes/commands.ts";
import { retypeHint } from "../views/command-line.ts";
import type { DoctorCheck } from "./check-schema.ts";

const OLDEST_NODE = "22.19.0";

type Check = {
  name: string;
  /** `warn`: something still works without it. */
  severity: "warn" | "fail";
  hint: string;
  /** Says what it found, or throws. */
  look(settings: Settings): string | Promise<string>;
};

function nodeVersion(): string {
  const { node } = process.versions;
  if (node.localeCompare(OLDEST_NODE, "en", { numeric: true }) < 0) throw new Error(`Node ${node} is too old.`);
  return node;
}

async function gitVersion({ cwd }: Settings): Promise<string> {
  const { exitCode, stdout, stderr } = await runCommand("git", ["--version"], { cwd });
  if (exitCode !== 0) throw new Error(stderr.trim() || "git does not run.");
  return stdout.trim();
}

/** Runs the very binary that Miniflare would, since an installed one may still not suit this system. */
async function workerdVersion({ env }: Settings): Promise<string> {
  const fromMiniflare = createRequire(createRequire(import.meta.url).resolve("miniflare"));
  const binary = env.MINIFLARE_WORKERD_PATH ?? (fromMiniflare("workerd") as { default: string }).default;
  return (await promisify(execFile)(binary, ["--version"], { timeout: 60_000 })).stdout.trim();
}

function browserPath({ env }: Settings): string {
  const path = findBrowser(env);
  if (!path) throw new Error("None was found. The first build that needs one will try to install it.");
  return path;
}

function modelChoices(settings: Settings): string {
  const models = modelsFor(settings);
  const groups = [...Map.groupBy(ROLES, (role) => models[role])];
  return groups
    .map(([model, roles]) => `${model} (${groups.length === 1 ? "every role" : roles.join(", ")})`)
    .join("; ");
}

function writableFolder(path: string): string {
  let existing = path;
  while (!existsSync(existing) && dirname(existing) !== existing) existing = dirname(existing);
  if (!statSync(existing).isDirectory()) throw new Error(`${existing} is a file, not a folder.`);
  accessSync(existing, constants.W_OK);
  return existing === path ? path : `${path} (made when first needed)`;
}

const CHECKS: Check[] = [
  { name: "node", severity: "fail", hint: `Install Node ${OLDEST_NODE} or later.`, look: nodeVersion },
  { name: "git", severity: "fail", hint: "Install git and put it on your PATH.", look: gitVersion },
  {
    name: "workerd",
    severity: "fail",
    hint: "Install the dependencies again on this machine, with the optional ones.",
    look: workerdVersion,
  },
  {
    name: "browser",
    severity: "warn",
    hint: "Install Chrome or Chromium, name one in WORKERWRIGHT_BROWSER, or pass --no-browser.",
    look: browserPath,
  },
  { name: "model", severity: "warn", hint: "Set WORKERWRIGHT_MODEL.", look: modelChoices },
  { name: "cloudflare", severity: "warn", hint: HOW_TO_LOG_IN, look: (settings) => describeLogin({ settings }) },
  {
    name: "home",
    severity: "fail",
    hint: "Set WORKERWRIGHT_HOME to a folder that you can write to.",
    look: ({ home }) => writableFolder(home),
  },
  {
    name: "output",
    severity: "fail",
    hint: "Set WORKERWRIGHT_OUT to a folder that you can write to.",
    look: ({ out }) => writableFolder(out),
  },
];

export const runChecks = (settings: Settings): Promise<DoctorCheck[]> =>
  Promise.all(
    CHECKS.map(async ({ name, severity, hint, look }): Promise<DoctorCheck> => {
      try {
        return { name, status: "ok", detail: await look(settings) };
      } catch (error) {
        const advice = error instanceof FactoryError ? error.hint : hint;
        return retypeHint(settings.env, { name, status: severity, detail: messageOf(error), hint: advice });
      }
    }),
  );
