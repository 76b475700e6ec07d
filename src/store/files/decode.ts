import { isUtf8 } from "node:buffer";
import { createRequire } from "node:module";
import { stripVTControlCharacters } from "node:util";

/** What a file is when it is not text. */
export type NotText = "word" | "pdf" | "rtf" | "binary";

type Wide = "utf-16le" | "utf-16be" | "utf-32le" | "utf-32be";

const SIGNATURES: [opening: string, kind: NotText][] = [
  ["%PDF-", "pdf"],
  ["{\\rtf", "rtf"],
  ["\xd0\xcf\x11\xe0", "word"],
];

const BYTE_ORDER_MARKS: [opening: string, encoding: Wide][] = [
  ["\xff\xfe\0\0", "utf-32le"],
  ["\0\0\xfe\xff", "utf-32be"],
  ["\xff\xfe", "utf-16le"],
  ["\xfe\xff", "utf-16be"],
];

/** Recognises a document format from a file's first bytes. */
export function documentKind(bytes: Buffer): NotText | undefined {
  const opening = bytes.toString("latin1", 0, 4096);
  if (opening.startsWith("PK\x03\x04")) {
    return /\[Content_Types\]|word\/|_rels\/|opendocument/.test(opening) ? "word" : "binary";
  }
  return SIGNATURES.find(([signature]) => opening.startsWith(signature))?.[1];
}

/** The text in any usual encoding, in normal form C with LF line ends. Undefined when it is not text. */
export function decodeText(bytes: Buffer): string | undefined {
  const decoded = decode(bytes);
  if (decoded === undefined) return undefined;
  const text = stripVTControlCharacters(decoded)
    .replaceAll("\ufeff", "")
    .replace(/\r{0,2}\n|[\r\f\v\u0085\u2028\u2029]/g, "\n");
  const controls = /[^\P{Cc}\t\n]/gu;
  const oddities = text.match(controls)?.length ?? 0;
  // A stray control character, such as the end-of-file mark of old editors, does not make a file binary.
  if (oddities > Math.max(1, text.length / 100) || /\0[^\0]/.test(text)) return undefined;
  return text.replace(controls, "").normalize("NFC");
}

function decode(bytes: Buffer): string | undefined {
  const opening = bytes.toString("latin1", 0, 4);
  const wide = BYTE_ORDER_MARKS.find(([mark]) => opening.startsWith(mark))?.[1] ?? guessWide(bytes);
  if (wide) return decodeWide(bytes, wide);
  if (isUtf8(bytes)) return bytes.toString();
  return decodeMostlyUtf8(bytes) ?? decodeLegacy(bytes);
}

/** Without a mark, the zero bytes of spaces, digits and line ends show the width and the byte order. */
function guessWide(bytes: Buffer): Wide | undefined {
  if (bytes.length % 2 !== 0 || !bytes.includes(0)) return undefined;
  const candidates: Wide[] = ["utf-32le", "utf-32be", "utf-16le", "utf-16be"];
  const scored = candidates.map((encoding) => {
    const text = decodeWide(bytes, encoding) ?? "";
    return { encoding, ascii: text.includes("\0") ? 0 : (text.match(/[\n\r -~]/g)?.length ?? 0) / (text.length || 1) };
  });
  return scored.filter(({ ascii }) => ascii > 0.02).sort((a, b) => b.ascii - a.ascii)[0]?.encoding;
}

function decodeWide(bytes: Buffer, encoding: Wide): string | undefined {
  if (encoding.startsWith("utf-16")) return decodeAs(bytes, encoding);
  if (bytes.length % 4 !== 0) return undefined;
  let text = "";
  for (let at = 0; at < bytes.length; at += 4) {
    const point = encoding === "utf-32le" ? bytes.readUInt32LE(at) : bytes.readUInt32BE(at);
    if (point > 0x10ffff) return undefined;
    text += String.fromCodePoint(point);
  }
  return text;
}

function decodeAs(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Streaming avoids a shortcut in some Node versions that reads Windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}

/** UTF-8 into which a few Windows-1252 characters were pasted. */
function decodeMostlyUtf8(bytes: Buffer): string | undefined {
  const lenient = bytes.toString();
  const broken = lenient.match(/\ufffd/g)?.length ?? 0;
  const sound = (lenient.match(/\P{ASCII}/gu)?.length ?? 0) - broken;
  if (sound < broken * 4) return undefined;
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (stretch) => {
    const part = Buffer.from(stretch, "latin1");
    return decodeAs(part, "utf-8") ?? decodeAs(part, "windows-1252") ?? stretch;
  });
}

function decodeLegacy(bytes: Buffer): string | undefined {
  const western = decodeAs(bytes, "windows-1252");
  if (western && looksWestern(western)) return western;
  // Loaded here because nearly every file is UTF-8, and every command reads `.env`.
  const chardet: typeof import("chardet") = createRequire(import.meta.url)("chardet");
  // Statistics go wrong on text that is mostly ASCII, so words of another alphabet are judged on their own.
  const words = bytes.toString("latin1").match(/[!-~]?(?:[\x80-\xff][!-~]?){3,}/g) ?? [];
  const sample =
    words.join("").length > 20 && isOtherAlphabet(bytes) ? Buffer.from(` ${words.join(" ")} `, "latin1") : bytes;
  for (const { name } of chardet.analyse(sample)) {
    const text = /^(UTF|ASCII)/.test(name) ? undefined : decodeAs(bytes, name);
    if (text) return text;
  }
  return western;
}

/** Latin alphabets use a high byte now and then. Others use them in long rows. */
function isOtherAlphabet(bytes: Buffer): boolean {
  const rows = bytes.toString("latin1").match(/[\x80-\xff]+/g) ?? [];
  return rows.join("").length > rows.length * 2;
}

/** True when every character beyond ASCII is punctuation, or a letter, of the main West European languages. */
function looksWestern(text: string): boolean {
  if (/\P{ASCII}{4}/u.test(text.replace(/[\u00a0–—…•]/g, " "))) return false;
  return !/[^\p{ASCII}\u00a0‘’‚“”„«»–—…•·€£¥¢©®™°±×÷½¼¾²§¿¡ºªµ´áàâäãåæçéèêëíîïñóôöõœúûüß]/iu.test(text);
}
