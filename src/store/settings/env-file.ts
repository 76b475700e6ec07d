import { parseEnv } from "node:util";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { decodeText, SAVE_AS_UTF8 } from "../files/decode.ts";
import { readIfPresent } from "../files/disk.ts";

/** The variables of a `.env` or `.dev.vars` file. None when there is no such file. */
export function readEnvFile(path: string): Record<string, string> {
  const refuse = (why: string, hint: string): FactoryError =>
    new FactoryError("input", {
      code: "env_file_unreadable",
      message: `Could not read ${path}: ${why}.`,
      hint,
    });
  let bytes: Buffer | undefined;
  try {
    bytes = readIfPresent(path);
  } catch (error) {
    throw refuse(messageOf(error), "Check its permissions.");
  }
  if (!bytes) return {};
  const text = decodeText(bytes);
  if (text === undefined) throw refuse("it is not UTF-8 text", SAVE_AS_UTF8);
  return parseEnv(tidy(text)) as Record<string, string>;
}

/** Undoes what word processors and chat programs do to pasted lines, and the indentation that the parser trips on. */
const tidy = (text: string): string =>
  text
    .replace(/\r+\n?/g, "\n")
    .replace(/[\u200b\u2060\ufeff]/g, "")
    .replace(/[\u00a0\u202f\u3000]/g, " ")
    .replace(/^[ \t]+|[ \t]+$/gm, "")
    .replace(/^((?:export +)?\w+)[ \t]*=[ \t]*/gm, "$1=")
    .replace(/^((?:export +)?\w+=)[“‘„](.*)[”’“]$/gm, '$1"$2"');
