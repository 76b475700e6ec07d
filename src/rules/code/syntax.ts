import { type AnyNode, type Comment, type Program, parse } from "acorn";
import { messageOf } from "../../domain/errors.ts";
import { elementsOf, textOf } from "./html.ts";

/** A piece of JavaScript in a file, and the line of the file on which it starts. */
export type Script = { source: string; line: number };

export type Tag = { name: string; attributes: Record<string, string>; content: string; line: number };

export const isScriptFile = (path: string): boolean => /\.m?js$/i.test(path);
export const isHtmlFile = (path: string): boolean => /\.html?$/i.test(path);

export const lineAt = (source: string, offset: number): number => source.slice(0, offset).split("\n").length;

export type Parsed = { program: Program; comments: Comment[] } | { error: string };

/** Lines in the result are lines of the whole file. */
export function parseScript(script: Script): Parsed {
  const comments: Comment[] = [];
  try {
    const options = { ecmaVersion: "latest", sourceType: "module", locations: true, onComment: comments } as const;
    return { program: parse(inPlace(script), options), comments };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** The script alone, on the lines that it has in its file. */
export const inPlace = ({ source, line }: Script): string => "\n".repeat(line - 1) + source;

export const lineOf = (node: AnyNode): number => node.loc?.start.line ?? 1;

/** The value of a string that is fixed in the source. */
export function fixedString(node: AnyNode | null | undefined): string | undefined {
  if (node?.type === "Literal" && typeof node.value === "string") return node.value;
  if (node?.type === "TemplateLiteral" && node.expressions.length === 0) return node.quasis[0]?.value.cooked ?? "";
  return undefined;
}

/** A script file itself, or the inline scripts of a page. */
export function scriptsOf(path: string, source: string): Script[] {
  if (isScriptFile(path)) return [{ source, line: 1 }];
  if (!isHtmlFile(path)) return [];
  return loadingTags(source)
    .filter(({ name, attributes }) => name === "script" && /^(module|text\/javascript|)$/i.test(attributes.type ?? ""))
    .map(({ content, line }) => ({ source: content, line }));
}

const LOADING = new Set(["script", "style", "link"]);

/** A page's script, style and link elements. `line` is where the opening tag ends. */
export function loadingTags(html: string): Tag[] {
  return elementsOf(html)
    .filter(({ tagName }) => LOADING.has(tagName))
    .map((element) => ({
      name: element.tagName,
      attributes: Object.fromEntries(element.attrs.map(({ name, value }) => [name, value])),
      content: textOf(element),
      line: element.sourceCodeLocation?.startTag?.endLine ?? 1,
    }));
}
