import { attributeText } from "./h.js";

const SVG = "http://www.w3.org/2000/svg";

/** The description that each DOM node was last drawn from. */
const drawnFrom = new WeakMap();

function fits(element, node) {
  const before = drawnFrom.get(element);
  if (typeof node === "string") return typeof before === "string";
  return before?.tag === node.tag && before.key === node.key;
}

function create(parent, node) {
  if (typeof node === "string") return document.createTextNode("");
  const inSvg = node.tag === "svg" || parent.namespaceURI === SVG;
  return inSvg ? document.createElementNS(SVG, node.tag) : document.createElement(node.tag);
}

function update(element, node) {
  const before = drawnFrom.get(element);
  drawnFrom.set(element, node);
  if (typeof node === "string") {
    if (before !== node) element.data = node;
    return;
  }
  for (const name of Object.keys({ ...before?.attributes, ...node.attributes })) {
    const value = node.attributes[name];
    if (value === before?.attributes[name]) continue;
    const text = attributeText(value);
    if (name.startsWith("on")) element[name] = value;
    else if (text === null) element.removeAttribute(name);
    else element.setAttribute(name, text);
    // Once a field has been typed in, it no longer follows its attribute.
    if (name === "value" && before) element.value = text ?? "";
  }
  patch(element, node.children);
}

/**
 * Changes only what differs from the last drawing, so that focus, typing, scrolling and open sections survive.
 * A node's `oncreate` is given its element once, when that has its children.
 */
export function patch(parent, nodes) {
  const spare = [...parent.childNodes];
  const elements = nodes.map((node) => {
    const index = spare.findIndex((element) => fits(element, node));
    return index === -1 ? create(parent, node) : spare.splice(index, 1)[0];
  });
  for (const element of spare) element.remove();
  let next = parent.firstChild;
  for (const [index, element] of elements.entries()) {
    const isNew = !drawnFrom.has(element);
    update(element, nodes[index]);
    if (isNew) element.oncreate?.(element);
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
}
