import type { Nodes, Root } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

/** Stand where text was taken out, so that what it headed or led into can be told. Both are private-use characters. */
export const WITHDRAWN = "\ue000";
export const HIDDEN = "\ue001";

export const withoutMarks = (text: string): string =>
  text.replace(/ *[\ue000\ue001][\ue000\ue001 ]*(?=[.,;:!?]|$)/gm, "").replace(/[\ue000\ue001]/g, "");

/**
 * CommonMark with GitHub's extensions. HTML is left as text: in "<script> tags are shown as typed" it is no markup, and
 * would swallow the rest of the document. One tilde strikes nothing out, since people write ranges with it.
 */
export const parseMarkdown = (text: string): Root =>
  fromMarkdown(text, {
    extensions: [gfm({ singleTilde: false }), { disable: { null: ["htmlFlow", "htmlText"] } }],
    mdastExtensions: [gfmFromMarkdown()],
  });

export const descendantsOf = (node: Nodes): Nodes[] =>
  "children" in node ? node.children.flatMap((child) => [child, ...descendantsOf(child)]) : [];

export const spanOf = ({ position }: Nodes): [start: number, end: number] => [
  position?.start.offset ?? 0,
  position?.end.offset ?? 0,
];

export const isPictureFile = (url: string): boolean => /\.(png|jpe?g|gif|webp|avif|svg|ico)([?#].*)?$/i.test(url);

/** Google Docs puts whole pictures into the text that it exports. */
export const withoutEmbeddedData = (text: string): string =>
  text.replace(/(data:image\/[\w.+-]+;base64,)[\w+/=]{100,}/g, "$1…");
