import { devNull } from "node:os";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { type CommandListener, runCommand } from "../../store/processes/commands.ts";

/** The same credentials in two forms: for our own questions to the API, and for Wrangler. */
export type Login = { apiUrl: string; headers: Record<string, string>; env: Record<string, string> };

export type Caller = { settings: Settings; signal?: AbortSignal; onCommand?: CommandListener };

export const HOW_TO_LOG_IN = "Run `npx wrangler login`, or set CLOUDFLARE_API_TOKEN.";

/** Where Wrangler looks for the login that it stored, in a file or in the system's keyring. */
const LOGIN_PLACES =
  /^(HOME|USERPROFILE|(LOCAL)?APPDATA|XDG_(CONFIG_HOME|RUNTIME_DIR)|DBUS_SESSION_BUS_ADDRESS|CLOUDFLARE_AUTH_(USE_KEYRING|PROFILE))$/;
const API_PLACES = /^CLOUDFLARE_(API_BASE_URL|COMPLIANCE_REGION)$/;

const variables = ({ env }: Settings, names: RegExp): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])),
  );

/**
 * Wrangler renews the token of `wrangler login` when it must, so it is asked rather than its file read. It picks its
 * profile by the folder that it runs in, and would obey a `.env` there.
 */
async function storedToken({ settings, signal, onCommand }: Caller, cwd: string): Promise<string | undefined> {
  const env = { ...variables(settings, LOGIN_PLACES), ...variables(settings, API_PLACES) };
  const args = ["auth", "token", "--json", "--env-file", devNull];
  const { exitCode, stdout } = await runCommand("wrangler", args, { cwd, env, signal, onCommand, timeoutMs: 120_000 });
  return exitCode === 0 ? /"token":\s*"([^"]+)"/.exec(stdout)?.[1] : undefined;
}

/** Sends nothing over the network unless there are credentials. */
export async function logIn(caller: Caller, folder: string): Promise<Login> {
  const { env } = caller.settings;
  const host = env.CLOUDFLARE_COMPLIANCE_REGION === "fedramp_high" ? "api.fed.cloudflare.com" : "api.cloudflare.com";
  const apiUrl = (env.CLOUDFLARE_API_BASE_URL || `https://${host}/client/v4`).replace(/\/$/, "");
  const places = variables(caller.settings, API_PLACES);
  const { CLOUDFLARE_API_KEY: key, CLOUDFLARE_EMAIL: email } = env;
  if (key && email) {
    const headers = { "x-auth-key": key, "x-auth-email": email };
    return { apiUrl, headers, env: { ...places, CLOUDFLARE_API_KEY: key, CLOUDFLARE_EMAIL: email } };
  }
  const token = env.CLOUDFLARE_API_TOKEN?.trim() || (await storedToken(caller, folder));
  if (!token) {
    throw new FactoryError("unavailable", {
      code: "not_logged_in",
      message: "You are not logged in to Cloudflare.",
      hint: HOW_TO_LOG_IN,
    });
  }
  return { apiUrl, headers: { authorization: `Bearer ${token}` }, env: { ...places, CLOUDFLARE_API_TOKEN: token } };
}
