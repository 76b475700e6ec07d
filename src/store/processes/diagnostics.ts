import { createRequire } from "node:module";
import type { Logger } from "pino";
import type { Settings } from "../../domain/settings.ts";
import { redactorFor } from "../log/redact.ts";

export type Diagnostics = Pick<Logger, "debug" | "info" | "warn" | "error">;

const ignore = (): void => {};
const SILENT: Diagnostics = { debug: ignore, info: ignore, warn: ignore, error: ignore };

const loggers = new WeakMap<Settings, Diagnostics>();

/** JSON lines on stderr, without secrets. Unless `verbose` is set it is silent, and pino is never loaded. */
export function diagnostics(settings: Settings): Diagnostics {
  if (!settings.verbose) return SILENT;
  const logger = loggers.get(settings) ?? createLogger(settings);
  loggers.set(settings, logger);
  return logger;
}

function createLogger(settings: Settings): Diagnostics {
  const pino: typeof import("pino") = createRequire(import.meta.url)("pino");
  const redact = redactorFor(settings);
  return pino({ level: "debug", base: { pid: process.pid } }, { write: (line) => process.stderr.write(redact(line)) });
}
