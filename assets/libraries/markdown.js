import MarkdownIt from "markdown-it";
import xss from "xss";

const parser = new MarkdownIt({ html: false, linkify: true });

// The sanitiser drops `style`, which is how markdown-it aligns a table's cells.
parser.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens.filter(({ type }) => type === "th_open" || type === "td_open")) {
    const side = token.attrGet("style")?.replace("text-align:", "");
    if (side) token.attrs = [["align", side]];
  }
});

/** Such as `notes/today`, which xss would drop. Its first segment leaves no room for a scheme. */
const RELATIVE_ADDRESS = /^[\w.~%-]+([/?#]|$)/;

const sanitiser = new xss.FilterXSS({
  allowList: { ...xss.getDefaultWhiteList(), a: ["href", "title"], ol: ["start"] },
  safeAttrValue: (tag, name, value, css) =>
    ["href", "src"].includes(name) && RELATIVE_ADDRESS.test(value)
      ? xss.escapeAttrValue(value)
      : xss.safeAttrValue(tag, name, value, css),
});

/** Keeps the tags and attributes of formatted text, and escapes or drops whatever could run. */
export const sanitizeHtml = (html) => sanitiser.process(String(html ?? ""));

/**
 * CommonMark with tables, strike-through and bare links, as safe HTML. HTML in the text stays text.
 * `topHeading` is the level that `#` gets, so that a page keeps its one `<h1>`. `breaks` keeps single line breaks.
 */
export function renderMarkdown(text, { topHeading = 1, breaks = false } = {}) {
  const tokens = parser.parse(String(text ?? ""), {});
  for (const token of tokens.filter(({ type }) => type.startsWith("heading_"))) {
    token.tag = `h${Math.min(6, Number(token.tag[1]) + topHeading - 1)}`;
  }
  // A wide table scrolls by itself, and the keyboard can reach it.
  return sanitizeHtml(parser.renderer.render(tokens, { ...parser.options, breaks }, {}))
    .replaceAll("<table>", '<div class="table-scroll" tabindex="0"><table>')
    .replaceAll("</table>", "</table></div>");
}
