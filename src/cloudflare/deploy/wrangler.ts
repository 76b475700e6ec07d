import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type FileContents, writeFiles } from "../../store/files/trees.ts";
import { runCommand } from "../../store/processes/commands.ts";
import { CONFIG_FILE } from "../config.ts";
import type { Account } from "./account.ts";
import type { Caller } from "./login.ts";

export type WranglerCall = {
  args: string[];
  config: object;
  /** The commit's files. Only code, pages and migrations are copied. */
  files?: FileContents;
  /** Handed over in a private file that lasts as long as the command. */
  secrets?: Record<string, string>;
  /** A secret's value, for standard input. */
  input?: string;
};

const SECRETS_FILE = "secrets.json";
const EMPTY_ENV_FILE = "empty.env";

/**
 * Runs Wrangler in a new private folder under `parent` that holds nothing but what the call names, since Wrangler
 * obeys much that it finds around it. Resolves to Wrangler's complaint, or to undefined when it succeeded.
 */
export async function runWrangler(
  account: Account,
  parent: string,
  { args, config, files = {}, secrets = {}, input }: WranglerCall,
  { signal, onCommand }: Caller,
): Promise<string | undefined> {
  mkdirSync(parent, { recursive: true });
  const cwd = mkdtempSync(join(parent, "workerwright-deploy-"));
  try {
    const shipped = Object.entries(files).filter(([path]) => /^(src|public|migrations)\//.test(path));
    writeFiles(cwd, { ...Object.fromEntries(shipped), [CONFIG_FILE]: JSON.stringify(config), [EMPTY_ENV_FILE]: "" });
    mkdirSync(join(cwd, "public"), { recursive: true });
    const flags = ["--config", CONFIG_FILE, "--env-file", EMPTY_ENV_FILE];
    if (Object.keys(secrets).length > 0) {
      writeFileSync(join(cwd, SECRETS_FILE), JSON.stringify(secrets), { mode: 0o600 });
      flags.push("--secrets-file", SECRETS_FILE);
    }
    const env = { ...account.login.env, CLOUDFLARE_ACCOUNT_ID: account.id };
    const result = await runCommand("wrangler", [...args, ...flags], { cwd, env, input, signal, onCommand });
    signal?.throwIfAborted();
    if (result.exitCode === 0) return undefined;
    const hidden = [...Object.values(secrets), input, account.login.env.CLOUDFLARE_API_TOKEN];
    return complaint(result.stderr || result.stdout, hidden) || "It was stopped before it finished.";
  } finally {
    rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Wrangler's errors, without its warnings, its advice to file a bug, or any secret that an error quotes. */
function complaint(output: string, secrets: readonly (string | undefined)[]): string {
  const spellings = secrets.flatMap((secret) => (secret ? [secret, JSON.stringify(secret).slice(1, -1)] : []));
  const safe = spellings.reduce(
    (text, secret) => text.replaceAll(secret, "[redacted]"),
    stripVTControlCharacters(output),
  );
  return safe
    .slice(Math.max(safe.indexOf("[ERROR]"), 0))
    .replace(/^.*(Logs were written to|If you think this is a bug|workers-sdk\/issues\/new).*$|\[ERROR\]|✘/gm, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 1500);
}
