import { parseEnv } from "node:util";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { decodeText } from "../files/decode.ts";
import { readIfPresent } from "../files/disk.ts";

/** The variables of a `.env` or `.dev.vars` file, in any usual encoding. None when there is no such file. */
export function readEnvFile(path: string): Record<string, string> {
  const refuse = (why: string): FactoryError =>
    new FactoryError("input", {
      code: "env_file_unreadable",
      message: `Could not read ${path}: ${why}.`,
      hint: "Save it as plain text, with one NAME=value on each line.",
    });
  let bytes: Buffer | undefined;
  try {
    bytes = readIfPresent(path);
  } catch (error) {
    throw refuse(messageOf(error));
  }
  if (!bytes) return {};
  const text = decodeText(bytes);
  if (text === undefined) throw refuse("it is not text");
  return parseEnv(tidy(text)) as Record<string, string>;
}

/** Undoes what word processors and chat programs do to pasted lines, and the indentation that the parser trips on. */
const tidy = (text: string): string =>
  text
    .replace(/[\u200b\u2060]/g, "")
    .replace(/[\u00a0\u202f\u3000]/g, " ")
    .replace(/^[ \t]+|[ \t]+$/gm, "")
    .replace(/^((?:export +)?\w+)[ \t]*=[ \t]*/gm, "$1=")
    .replace(/^((?:export +)?\w+=)[“‘„](.*)[”’“]$/gm, '$1"$2"');
