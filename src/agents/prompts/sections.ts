import type { Requirement } from "../../domain/plan.ts";
import { fileBlock } from "../../domain/prompt.ts";
import type { Files } from "../../domain/spec.ts";
import type { Sentence } from "../../domain/vision.ts";
import { exportedNames, localImports } from "../../rules/code/imports.ts";

/** A titled part of a prompt. An empty one is left out. */
export const section = (title: string, body: string | undefined): string => (body ? `## ${title}\n${body}` : "");

export const prompt = (...sections: string[]): string => sections.filter(Boolean).join("\n\n");

export const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");

export const gistOf = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** JSON leaves some invisible characters as they are, and a reader would take the text for another. */
const visibleJson = (item: unknown): string =>
  JSON.stringify(item).replace(
    /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** A model's text, which cannot then pass for a heading of the message. */
export const oneLine = (text: string): string =>
  visibleJson(text)
    .slice(1, -1)
    .replace(/\\(["\\])/g, "$1");

export const jsonLines = (items: readonly unknown[]): string => items.map(visibleJson).join("\n");

export function sentenceList(sentences: readonly Sentence[]): string {
  const heading = (sentence: Sentence | undefined): string =>
    [sentence?.source, sentence?.section].filter(Boolean).join(": ");
  return sentences
    .map((sentence, index) => {
      const opens = heading(sentence) !== heading(sentences[index - 1]);
      return `${opens ? `[${heading(sentence) || "Under no heading"}]\n` : ""}${sentence.id} ${sentence.text}`;
    })
    .join("\n");
}

export const requirementList = (requirements: readonly Requirement[]): string =>
  requirements
    .map(
      ({ id, proof, sentences, text }) =>
        `${id} (${proof === "scenario" ? "" : `${proof}; `}${sentences.join(" ")}) ${text}`,
    )
    .join("\n");

/** An artifact as JSON with a line for each item: nearly as short as one line, and readable. */
export function itemised(artifact: Record<string, unknown>): string {
  return Object.entries(artifact)
    .filter(([, value]) => value !== undefined && value !== "" && !(Array.isArray(value) && value.length === 0))
    .map(([field, value]) =>
      Array.isArray(value) ? `${field}:\n${jsonLines(value)}` : `${field}: ${JSON.stringify(value)}`,
    )
    .join("\n");
}

export const fileList = (files: Files): string =>
  Object.entries(files)
    .map(([path, text]) => fileBlock(path, text))
    .join("\n");

/** Each file by its path, with what it exports and imports. */
export const fileOutline = (files: Files): string =>
  Object.entries(files)
    .map(([path, text]) => {
      const names = {
        exports: path.endsWith(".js") ? (exportedNames(text) ?? []) : [],
        uses: localImports(path, text),
      };
      const lists = Object.entries(names).map(([label, list]) =>
        list.length > 0 ? `; ${label} ${list.join(" ")}` : "",
      );
      return `${path} (${text.split("\n").length} lines${lists.join("")})`;
    })
    .join("\n");

/** Takes files, in order, while they fit. The rest are only outlined. */
export function filesWithin(files: Files, characters: number): string {
  const shown: Files = {};
  const outlined: Files = {};
  let left = characters;
  for (const [path, text] of Object.entries(files)) {
    if (text.length > left) outlined[path] = text;
    else {
      shown[path] = text;
      left -= text.length;
    }
  }
  const rest = fileOutline(outlined);
  return [fileList(shown), rest && `Not shown here; read_file gives them:\n${rest}`].filter(Boolean).join("\n");
}
