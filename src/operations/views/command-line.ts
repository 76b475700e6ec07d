import { basename, isAbsolute, join, relative, sep } from "node:path";
import type { Settings } from "../../domain/settings.ts";

type Env = Settings["env"];

const PLAIN_WORD = /^[\w@%+=:,./-]+$/;
const OUR_COMMAND =
  /(?<![\w./-])workerwright(?= (?:--help|demo|build|runs|status|report|log|answer|resume|cancel|rewind|turn|record|verify|preview|deploy|approve|reject|rollback|secret|apps|tail|fix|query|backups?|restore|destroy|eval|mcp|ui|doctor)\b)/g;

/** The words with which the user starts us. */
export const launcherOf = (env: Env): string =>
  env.npm_lifecycle_event === "start" && env.npm_package_name === "workerwright" ? "npm start --" : "workerwright";

/** Double quotes work in every shell, unless the word holds something that a POSIX shell expands inside them. */
function quote(word: string): string {
  if (PLAIN_WORD.test(word)) return word;
  const expands = process.platform === "win32" ? /"/ : /["$`\\!]/;
  return expands.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

/** A command that the user can paste. */
export const commandLine = (env: Env, ...words: string[]): string => [launcherOf(env), ...words.map(quote)].join(" ");

/** Lower layers write `workerwright …` in their hints. This retypes those commands the way the user runs us. */
export const retypeHint = <Hinted extends { hint: string }>(env: Env, fault: Hinted): Hinted => ({
  ...fault,
  hint: fault.hint.replace(OUR_COMMAND, launcherOf(env)),
});

/** A path as short as it can be typed from where the user stands. */
export function shortPath(cwd: string, path: string): string {
  const short = relative(cwd, path);
  return short === "" || short.split(sep)[0] === ".." || isAbsolute(short) ? path : short;
}

/** How to name an app on the command line. */
export const appArgument = (settings: Settings, appDir: string): string =>
  appDir === join(settings.out, basename(appDir)) ? basename(appDir) : appDir;
