import { type DefaultTreeAdapterTypes, parse } from "parse5";

export type Element = DefaultTreeAdapterTypes.Element;

/** Every element that a browser would make of this text, those in templates too, in document order. */
export function elementsOf(html: string): Element[] {
  const elements: Element[] = [];
  // A page may nest deeper than the stack allows, so this does not recurse.
  const pending = parse(html, { sourceCodeLocationInfo: true, scriptingEnabled: false }).childNodes.toReversed();
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!("tagName" in node)) continue;
    elements.push(node);
    for (const child of ("content" in node ? node.content : node).childNodes.toReversed()) pending.push(child);
  }
  return elements;
}

/** The text directly inside an element, such as a script's source. */
export const textOf = ({ childNodes }: Element): string =>
  childNodes.map((node) => ("value" in node ? node.value : "")).join("");
