import { type DefaultTreeAdapterTypes, parseFragment } from "parse5";
import type { Aside } from "../../../domain/vision.ts";
import { squeeze } from "../prose.ts";
import { descendantsOf, HIDDEN, isPictureFile, parseMarkdown, spanOf, WITHDRAWN } from "./syntax.ts";

type Node = DefaultTreeAdapterTypes.ChildNode;
type Element = DefaultTreeAdapterTypes.Element;
type Rewrite = (inner: string, element: Element) => string;

const attribute = ({ attrs }: Element, name: string): string | undefined =>
  attrs.find((each) => each.name === name)?.value;

const firstRowIn = (node: Node): Element | undefined => {
  if (!("tagName" in node)) return undefined;
  return node.tagName === "tr" ? node : node.childNodes.map(firstRowIn).find(Boolean);
};

const asIs: Rewrite = (inner) => inner;
const apart: Rewrite = (inner) => `\n\n${inner.trim()}\n\n`;
const cell: Rewrite = (inner) => `| ${squeeze(inner).replaceAll("|", "\\|")} `;
const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim() !== "");
const each = (names: string, rewrite: Rewrite) => Object.fromEntries(names.split(" ").map((name) => [name, rewrite]));

/** Markup only where it starts a line or lies in another of these. Within a sentence, it is what the sentence is about. */
const BLOCKS: Record<string, Rewrite> = {
  ...each("p div section article center figure figcaption dl dt dd", apart),
  // A heading inside one of these heads nothing beyond it.
  ...each("blockquote aside", (inner, element) =>
    apart(/^#+ /m.test(inner) ? `:::note\n\n${inner}\n\n:::` : inner, element),
  ),
  ...each("h1 h2 h3 h4 h5 h6", (inner, { tagName }) => `\n\n${"#".repeat(Number(tagName[1]))} ${squeeze(inner)}\n\n`),
  ...each("ul ol", (inner) => `\n\n${linesOf(inner).join("\n")}\n\n`),
  ...each("thead tbody tfoot", asIs),
  ...each("td th", cell),
  li: (inner) => `\n- ${linesOf(inner.trim()).join("\n  ")}`,
  tr: (inner) => `\n${squeeze(inner)} |\n`,
  table(inner, element) {
    const rows = linesOf(inner).map((row) => row.trim());
    const width = Math.max(1, (rows[0] ?? "").split(/(?<!\\)\|/).length - 2);
    const head = firstRowIn(element)?.childNodes.some(({ nodeName }) => nodeName === "td") ? undefined : rows.shift();
    return `\n\n${[head ?? `${"| ".repeat(width)}|`, "|-".repeat(width), ...rows].join("\n")}\n\n`;
  },
  details: (inner) => `\n\n${inner.trimStart().startsWith(":::") ? "" : ":::details\n"}${inner.trim()}\n:::\n\n`,
  summary: (inner) => `\n:::details ${squeeze(inner)}\n\n`,
  pre: (inner) => `\n\n~~~\n${inner.replace(/^`|`$/g, "")}\n~~~\n\n`,
};

/** What editors wrap around words. It is markup wherever it stands. */
const WRAPPERS = each("span font u ins mark kbd", asIs);

/** Markup only inside a block. */
const PHRASES: Record<string, Rewrite> = {
  ...each("b strong i em small sub sup picture", asIs),
  code: (inner) => `\`${inner}\``,
  a: (inner, element) => (attribute(element, "href") ? `[${inner}](<${attribute(element, "href")}>)` : inner),
};

const STRUCK = ["del", "s", "strike"];
const EMBEDS = ["script", "style", "iframe", "svg", "video", "audio", "object"];
const KNOWN = new Set([...Object.keys({ ...BLOCKS, ...WRAPPERS, ...PHRASES }), ...STRUCK, ...EMBEDS]);

const startsLine = (text: string, at: number): boolean =>
  /^[\s>]*$/.test(text.slice(text.lastIndexOf("\n", at) + 1, at));

/** The text with every `<` blanked that is in code, is escaped, or opens something that is never closed. */
function markupOnly(text: string): string {
  const inCode = new Uint8Array(text.length);
  for (const node of descendantsOf(parseMarkdown(text))) {
    if (node.type === "code" || node.type === "inlineCode") inCode.fill(1, ...spanOf(node));
  }
  const outsideCode = text.replace(/(?<=\\)<|(<)/g, (_, plain, at: number) => (plain && !inCode[at] ? "<" : " "));
  const lastClosed = new Map([...outsideCode.matchAll(/<\/(\w+)>/g)].map((tag) => [tag[1]?.toLowerCase(), tag.index]));
  const lastCommentEnd = text.lastIndexOf("-->");
  return outsideCode.replace(/<(?=(!--|\/?\w+(?=[\s/>]))?)/g, (_, opening = "", at: number) => {
    const name = opening.toLowerCase().replace("/", "");
    if (name === "!--") return at < lastCommentEnd || startsLine(text, at) ? "<" : " ";
    return name === "img" || name === "br" || (KNOWN.has(name) && (lastClosed.get(name) ?? -1) >= at) ? "<" : " ";
  });
}

function whyAside(element: Element, isBlock: boolean): Aside["why"] | undefined {
  const style = attribute(element, "style") ?? "";
  if (STRUCK.includes(element.tagName) || style.includes("line-through")) return "withdrawn";
  if (attribute(element, "hidden") !== undefined || /display: *none/.test(style)) return "hidden";
  return isBlock && EMBEDS.includes(element.tagName) ? "embedded" : undefined;
}

/** The parser adds elements that nobody wrote, such as `tbody`. Their children stand for them. */
const written = (nodes: Node[]): Node[] =>
  nodes.flatMap((node) => {
    if (node.nodeName === "#text") return [];
    return node.sourceCodeLocation || !("childNodes" in node) ? [node] : written(node.childNodes);
  });

/** Rewrites a document's HTML as the Markdown that means the same, and takes out what a reader would not see. */
export function withoutHtml(text: string, setAside: (aside: Aside) => void): string {
  if (!text.includes("<")) return text;

  function remove(why: Aside["why"], content: string): string {
    setAside({ why, text: content });
    return why === "withdrawn" ? WITHDRAWN : HIDDEN;
  }

  function between(from: number, to: number, nodes: Node[], inBlock: boolean): string {
    let [result, at] = ["", from];
    for (const node of written(nodes)) {
      const { startOffset = 0, endOffset = 0 } = node.sourceCodeLocation ?? {};
      // Badly nested tags make the parser repeat or move elements.
      const rewritten = startOffset < at || endOffset > to ? undefined : rewrite(node, inBlock);
      if (rewritten === undefined) continue;
      result += text.slice(at, startOffset) + rewritten;
      at = endOffset;
    }
    return result + text.slice(at, to);
  }

  /** Undefined for what stays as it was typed. */
  function rewrite(node: Node, inBlock: boolean): string | undefined {
    const { startOffset = 0, endOffset = 0 } = node.sourceCodeLocation ?? {};
    if (!("tagName" in node)) return remove("hidden", text.slice(startOffset, endOffset).replace(/^<!--|-->$/g, ""));
    const isBlock = inBlock || startsLine(text, startOffset);
    if (node.tagName === "br") {
      return isBlock || text.slice(text.lastIndexOf("\n", startOffset) + 1, startOffset).includes("|")
        ? " "
        : undefined;
    }
    if (node.tagName === "img") {
      const [url = "", alt = ""] = [attribute(node, "src"), attribute(node, "alt")];
      // Notion exports a callout's icon as a picture.
      if (url.startsWith("https://www.notion.so/icons/")) return "";
      return isPictureFile(url) || /^(https?|data):/.test(url)
        ? `![${alt.replace(/[[\]]/g, "")}](<${url}>)`
        : undefined;
    }
    const { startTag, endTag } = node.sourceCodeLocation ?? {};
    const [from, to] = [startTag?.endOffset ?? startOffset, endTag?.startOffset ?? endOffset];
    const why = endTag && whyAside(node, isBlock);
    if (why) return remove(why, why === "embedded" ? text.slice(startOffset, endOffset) : text.slice(from, to));

    const isAnchor = node.tagName === "a" && from === to;
    const block = endTag && isBlock ? BLOCKS[node.tagName] : undefined;
    const phrase = endTag && (WRAPPERS[node.tagName] ?? (inBlock || isAnchor ? PHRASES[node.tagName] : undefined));
    const inner = between(from, to, node.childNodes, inBlock || block !== undefined);
    return (block ?? phrase)?.(inner, node) ?? text.slice(startOffset, from) + inner + text.slice(to, endOffset);
  }

  const { childNodes } = parseFragment(markupOnly(text), { sourceCodeLocationInfo: true });
  return closeGaps(between(0, Infinity, childNodes, false));
}

/** A line that was taken out must not break the table or the sentence around it, nor hide the mark that follows it. */
const closeGaps = (text: string): string =>
  text
    .replace(/^(?! *#)(.*\S.*)(\n *[\ue000\ue001] *)+$/gm, "$1")
    .replace(/^( *)\ue001 *(?=\S)/gm, "$1")
    .replace(/^ *[\ue000\ue001] *$/gm, "$&\n");
