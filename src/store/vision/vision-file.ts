import { hash } from "node:crypto";
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { DocumentKind, DocumentProblem } from "../../domain/codes/document.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { type Aside, SENTENCE_FORMAT, type SentenceFormat, type Vision } from "../../domain/vision.ts";
import { providerKeys } from "../../rules/code/literal-secrets.ts";
import { cutPolicy, cutVision } from "../../rules/vision/cut.ts";
import { withoutEmbeddedData } from "../../rules/vision/markdown/syntax.ts";
import { carryIds, numberSentences, plainPunctuation } from "../../rules/vision/numbering.ts";
import { claimsToBeOpenApi } from "../../rules/vision/openapi.ts";
import { decodeText, SAVE_AS_UTF8 } from "../files/decode.ts";
import { errnoOf } from "../files/disk.ts";

const MAX_VISION_BYTES = 200 * 1024;

/** The limit is on the words. A file may be larger, since some exports put their pictures inside it. */
const MAX_FILE_BYTES = 8 * 1024 * 1024;

type Document = { what: DocumentKind; path: string };

type VisionFiles = {
  path: string;
  specs: string[];
  cwd: string;
  format?: SentenceFormat;
  /** Gives the text to build from, in place of the file's own. */
  reconcile?(text: string): string;
};

/** Reads a vision, its spec files and `policy.md`. With `previous`, unchanged sentences keep their ids. */
export function readVision(input: VisionFiles, previous?: Vision): Vision {
  const { cwd, format = SENTENCE_FORMAT } = input;
  const file = resolve(cwd, input.path);
  const text = readDocument({ what: "vision", path: file });
  const specs = [...new Set(input.specs.map((spec) => resolve(cwd, spec)))].map((specPath) => {
    const spec = { name: basename(specPath).normalize("NFC"), text: readDocument({ what: "spec", path: specPath }) };
    if (spec.text === "") throw empty({ what: "spec", path: specPath });
    return spec;
  });
  const policyPath = [dirname(file), cwd]
    .map((folder) => join(resolve(folder), "policy.md"))
    .find((candidate) => candidate !== file && existsSync(candidate));
  const policy = policyPath ? readDocument({ what: "policy", path: policyPath }) : "";

  const path = relative(cwd, file).split(sep).join("/").normalize("NFC");
  return visionFrom({ path, text: input.reconcile?.(text) ?? text, specs, policy }, { file, format }, previous);
}

/** The vision with another text. It is cut as it was before, so that only the edited sentences change. */
export const reviseVision = ({ path, specs, policy, ...previous }: Vision, text: string): Vision =>
  visionFrom(
    { path, text: withoutInvisibleDifferences(text), specs, policy },
    { file: path, format: previous.sentenceFormat ?? 1 },
    { path, specs, policy, ...previous },
  );

function visionFrom(
  given: Pick<Vision, "path" | "text" | "specs" | "policy">,
  { file, format }: { file: string; format: SentenceFormat },
  previous?: Vision,
): Vision {
  const { text, specs, policy } = given;
  const documents = {
    ...given,
    digest: hash("sha256", JSON.stringify([text, ...specs.map((spec) => spec.text), policy].map(plainPunctuation))),
  };
  // The app's plan cites the sentences as they were cut then, in whichever format.
  if (previous?.digest === documents.digest) return { ...previous, path: documents.path };

  const { pieces, setAside } = cutVision(documents, format);
  if (pieces.every(({ source }) => source !== undefined)) throw empty({ what: "vision", path: file }, setAside);
  const numbered = numberSentences(pieces, previous && inFormat(previous, format));
  if (format === 1) return { ...documents, ...numbered };
  const settled = cutPolicy(policy);
  return {
    sentenceFormat: format,
    ...documents,
    ...numbered,
    policy: settled.policy,
    setAside: [...setAside, ...settled.setAside],
  };
}

/** The earlier vision as `format` would have cut it, so that a sentence is new only if its author changed it. */
function inFormat(vision: Vision, format: SentenceFormat): Vision {
  if ((vision.sentenceFormat ?? 1) === format) return vision;
  const specs = vision.specs.filter(({ text }) => !claimsToBeOpenApi(text));
  return { ...vision, sentences: carryIds(vision.sentences, cutVision({ ...vision, specs }, format).pieces) };
}

/** A vision file's text as a build would read it. Undefined for a file that is gone, or that no build could read. */
export function visionTextIn(path: string): string | undefined {
  try {
    // A pipe has been read already, and would wait for ever.
    return existsSync(path) && statSync(path).isFile() ? readDocument({ what: "vision", path }) : undefined;
  } catch (error) {
    if (error instanceof FactoryError) return undefined;
    throw error;
  }
}

function readDocument(document: Document): string {
  const bytes = readOpening(document);
  assertIsNoOtherFormat(document, bytes);
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge(document);
  const text = decodeText(bytes);
  if (text === undefined) throw refusal(document, "binary", "is not UTF-8 text", SAVE_AS_UTF8);
  const words = withoutEmbeddedData(text);
  if (Buffer.byteLength(words) > MAX_VISION_BYTES) throw tooLarge(document);
  // A provider's own documents are full of sample keys, so a spec file may hold them.
  if (document.what !== "spec") assertHoldsNoKey(document, words);
  return withoutInvisibleDifferences(text);
}

function assertHoldsNoKey(document: Document, text: string): void {
  const [key] = providerKeys(text);
  if (!key) return;
  const line = text.slice(0, text.indexOf(key.text)).split("\n").length;
  throw refusal(
    document,
    "holds_secret",
    `has what looks like ${key.kind} on line ${line}, which would be sent to the model and committed with the app`,
    'Name it instead, as in "the secret MAIL_KEY": the deploy asks for its value. A mere sample can go in a --spec file.',
  );
}

/** What a reader cannot see must not change the digest. */
function withoutInvisibleDifferences(text: string): string {
  const lines = stripVTControlCharacters(text)
    .replace(/\r{0,2}\n|[\r\f\v\u0085\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\t\n]|\ufeff/gu, "")
    .normalize("NFC")
    .replace(/[\u200b\u2060\u00ad]/g, "")
    .replace(/[\u00a0\u202f]/g, " ")
    .split("\n")
    .map((line) => line.trimEnd());
  const body = lines.join("\n").replace(/^\n+/, "").trimEnd();
  return body === "" ? "" : `${body}\n`;
}

/** Reads no more than it takes to see that a file is too large. A pipe will do as well as a file. */
function readOpening(document: Document): Buffer {
  let file: number | undefined;
  try {
    if (statSync(document.path).isDirectory()) {
      throw refusal(document, "is_folder", "is a folder, not a file", "Name the Markdown or text file inside it.");
    }
    file = openSync(document.path, "r");
    const bytes = Buffer.alloc(MAX_FILE_BYTES + 1);
    let length = 0;
    for (let count = 1; count > 0 && length < bytes.length; length += count) {
      count = readSync(file, bytes, length, bytes.length - length, null);
    }
    return bytes.subarray(0, length);
  } catch (error) {
    if (error instanceof FactoryError) throw error;
    if (["ENOENT", "ENOTDIR"].includes(errnoOf(error))) {
      throw refusal(document, "missing", "does not exist", "Check the path. It is read from the current folder.");
    }
    throw refusal(document, "unreadable", `cannot be read (${messageOf(error)})`, "Check its name and permissions.");
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

const refusal = ({ what, path }: Document, code: DocumentProblem, problem: string, hint: string): FactoryError =>
  new FactoryError("input", { code: `${what}_${code}`, message: `The ${what} ${path} ${problem}.`, hint });

const empty = (document: Document, setAside: Aside[] = []): FactoryError =>
  refusal(
    document,
    "empty",
    setAside.length > 0 ? "has no text but comments, struck-out text, pictures or front matter" : "is empty",
    "Write what the app should do, in plain sentences. vision-docs/ has examples.",
  );

const tooLarge = (document: Document): FactoryError =>
  refusal(
    document,
    "too_large",
    `is over the limit of ${MAX_VISION_BYTES / 1024} KB of text, or ${MAX_FILE_BYTES / 1024 ** 2} MB with its pictures`,
    "Shorten it: build the core of the app first, then add the rest as changes.",
  );

const SAVE_AS_TEXT = "Save it as plain text (.txt) or Markdown.";

/** Documents that people give in place of text, by how their files begin. */
const NOT_TEXT = [
  { code: "pdf", opening: /^%PDF-/, what: "a PDF", hint: "Copy its text into a .txt or Markdown file." },
  { code: "rtf", opening: /^\{\\rtf/, what: "a rich-text (RTF) document", hint: SAVE_AS_TEXT },
  {
    code: "word",
    opening: /^(\xd0\xcf|PK[^ -~].*(\[Content_Types\]|word\/|_rels\/|opendocument))/s,
    what: "a Word or other office document",
    hint: SAVE_AS_TEXT,
  },
] as const;

function assertIsNoOtherFormat(document: Document, bytes: Buffer): void {
  const format = NOT_TEXT.find(({ opening }) => opening.test(bytes.toString("latin1", 0, 4096)));
  if (format) throw refusal(document, format.code, `is ${format.what}, not plain text`, format.hint);
}
