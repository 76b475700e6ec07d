import type { Definition, FootnoteDefinition, Nodes, Root } from "mdast";
import type { Aside } from "../../../domain/vision.ts";
import { squeeze } from "../prose.ts";
import { descendantsOf, HIDDEN, isPictureFile, spanOf, WITHDRAWN } from "./syntax.ts";

export type Picture = { link: string; alt: string };

/** What reading a document turns up besides its text. */
export type Finds = { setAside(aside: Aside): void; picture(picture: Picture): void };

export const PICTURE = /\[picture: [^\]]*\]/g;

/** Editors make a link of whatever looks like an address, even a file's name such as `routes.py`. */
const spellsOut = (text: string, url: string): boolean =>
  ["", "http://", "mailto:"].some((scheme) => url === scheme + text || url === `${scheme}${text}/`);

/** Gives a function that writes a node of `root` as plain text, keeping the marks of code, emphasis and links. */
export function inlineReader(root: Root, source: string, finds: Finds): (node: Nodes) => string {
  const nodes = descendantsOf(root);
  const links = new Map<string, Definition>();
  const footnotes = new Map<string, FootnoteDefinition>();
  for (const node of nodes.toReversed()) {
    if (node.type === "definition") links.set(node.identifier, node);
    if (node.type === "footnoteDefinition") footnotes.set(node.identifier, node);
  }
  // A definition that nothing refers to is never shown, and people use that for comments.
  const used = new Set(
    nodes.flatMap((node) => (node.type.endsWith("Reference") && "identifier" in node ? node.identifier : [])),
  );
  for (const definition of [...links.values(), ...footnotes.values()].reverse()) {
    if (!used.has(definition.identifier)) finds.setAside({ why: "hidden", text: source.slice(...spanOf(definition)) });
  }

  const inside = (node: Nodes, gap = ""): string => ("children" in node ? node.children.map(read).join(gap) : "");
  const urlOf = (node: { url: string } | { identifier: string }): string =>
    "url" in node ? node.url : (links.get(node.identifier)?.url ?? "");

  function picture(link: string, alt: string): string {
    finds.picture({ link, alt });
    const name = link.startsWith("data:") ? alt || "embedded" : [...new Set([alt, link])].filter(Boolean).join(", ");
    finds.setAside({ why: "embedded", text: `Picture: ${name}` });
    return `[picture: ${name.replace(/[[\]]/g, "")}]`;
  }

  function withdraw(text: string): string {
    finds.setAside({ why: "withdrawn", text });
    return WITHDRAWN;
  }

  /** A note is read once, which also ends a circle of notes. */
  function footnote(identifier: string): string {
    const note = footnotes.get(identifier);
    footnotes.delete(identifier);
    return note ? `\ue002(${squeeze(inside(note, " "))})\ue003` : "";
  }

  function read(node: Nodes): string {
    const [start, end] = spanOf(node);
    switch (node.type) {
      case "text":
        // The parser wants no space inside the marks, but editors leave one there.
        return node.value.replace(/~~([^~]+)~~/g, (_, text: string) => withdraw(text));
      case "inlineCode":
      case "code":
        return `\`${node.value}\``;
      case "break":
        return "\n";
      case "delete":
        return withdraw(source.slice(start + 2, end - 2));
      case "emphasis":
      case "strong": {
        const mark = source.slice(start, start + (node.type === "strong" ? 2 : 1));
        const text = inside(node);
        return text === WITHDRAWN || text === HIDDEN ? text : mark + text + mark;
      }
      case "image":
      case "imageReference":
        return picture(urlOf(node), node.alt ?? "");
      case "link":
      case "linkReference": {
        const [text, url] = [inside(node), urlOf(node)];
        if (isPictureFile(url)) finds.picture({ link: url, alt: text });
        const addsNothing = !node.position || source[start] !== "[" || spellsOut(text, url);
        return addsNothing || text === WITHDRAWN || text.replace(PICTURE, "") === "" ? text : `[${text}](${url})`;
      }
      case "footnoteReference":
        return footnote(node.identifier);
      default:
        return inside(node);
    }
  }

  // A footnote belongs inside the sentence whose stop it follows.
  return (node) =>
    read(node)
      .replace(/([.!?]*)\ue002([^\ue003]*)\ue003/g, " $2$1")
      .replace(/[\ue002\ue003]/g, "");
}
