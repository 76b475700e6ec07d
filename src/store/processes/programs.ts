import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { writingTo } from "../files/disk.ts";

/** The only programs that the factory runs. */
export type Program = "git" | "npm" | "tsc" | "wrangler";

export type Launch = { file: string; args: string[]; env: Record<string, string>; cleanUp?: () => void };

/** What a program needs to start and to reach the network on any system. No key is among them. */
const INHERITED =
  /^(PATH|PATHEXT|SYSTEMROOT|WINDIR|COMSPEC|TMPDIR|TEMP|TMP|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|NODE_COMPILE_CACHE)$/i;

function minimalEnvironment(): Record<string, string> {
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value !== undefined && INHERITED.test(name) ? [[name, value]] : [],
  );
  return { ...Object.fromEntries(inherited), NO_COLOR: "1", FORCE_COLOR: "0" };
}

const fileOfPackage = (name: string, file: string): string =>
  join(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), file);

const launchers: Record<Program, () => Launch> = {
  // Without the user's configuration, no signing, filter or line-end setting can change what is committed.
  git: () => ({
    file: "git",
    args: ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"],
    env: {
      ...minimalEnvironment(),
      LC_ALL: "C",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
    },
  }),
  // Only `add` runs it. On Windows `npm` is a batch file, which would need a shell.
  npm: () =>
    process.platform === "win32"
      ? {
          file: process.execPath,
          args: [join(dirname(process.execPath), "node_modules/npm/bin/npm-cli.js")],
          env: minimalEnvironment(),
        }
      : { file: "npm", args: [], env: minimalEnvironment() },
  tsc: () => ({ file: process.execPath, args: [fileOfPackage("typescript", "bin/tsc")], env: minimalEnvironment() }),
  wrangler() {
    const home = writingTo(tmpdir(), quietWranglerHome);
    return {
      file: process.execPath,
      // Its `bin` script would start this file as a second process, which a kill would miss.
      args: ["--no-warnings", fileOfPackage("wrangler", "wrangler-dist/cli.js")],
      env: {
        ...minimalEnvironment(),
        ...Object.fromEntries(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"].map((name) => [name, home])),
        CI: "true",
        WRANGLER_LOG_PATH: join(home, "logs"),
        WRANGLER_SEND_METRICS: "false",
        WRANGLER_SEND_ERROR_REPORTS: "false",
        WRANGLER_HIDE_BANNER: "true",
        WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
        CLOUDFLARE_CF_FETCH_ENABLED: "false",
      },
      cleanUp: () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }),
    };
  },
};

/** Wrangler's update check has no switch, but it is skipped when its cache says that it has just run. */
function quietWranglerHome(): string {
  const home = mkdtempSync(join(tmpdir(), "workerwright-wrangler-"));
  const cache = join(home, "update-check");
  mkdirSync(cache);
  writeFileSync(join(cache, "wrangler-latest.json"), JSON.stringify({ latest: null, lastUpdate: Date.now() }));
  return home;
}

export function prepareLaunch(program: Program): Launch {
  if (!Object.hasOwn(launchers, program)) throw new Error(`${program} is not a program that the factory may run.`);
  return launchers[program]();
}
