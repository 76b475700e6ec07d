import { isUtf8 } from "node:buffer";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

export const SAVE_AS_UTF8 =
  'Save it as UTF-8. In Notepad that is "Save as", then "Encoding"; in VS Code, "Save with Encoding".';

/** Reads UTF-8, or UTF-16 that has its byte order mark. Undefined for any other bytes, which are never guessed at. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const text = legacyHookDecode(bytes, "utf-8");
  const garbled = text.includes("\0") || (text.includes("\ufffd") && !isUtf8(bytes));
  return garbled ? undefined : text;
}
