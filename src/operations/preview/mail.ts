import { type DefaultTreeAdapterTypes, parse } from "parse5";
import { parseJson } from "../../domain/json.ts";

export type Mail = { from: string; to: string[]; subject: string; text: string };

type Leaf = { path: string[]; value: string };

const UNREAD_TAGS = new Set(["head", "script", "style"]);
const BLOCK_TAGS = /^(p|div|br|li|tr|h[1-6]|blockquote|pre)$/;
const DEEPEST = 100;

function leavesOf(value: unknown, path: string[] = []): Leaf[] {
  if (typeof value === "string") return [{ path, value }];
  if (typeof value !== "object" || value === null || path.length > DEEPEST) return [];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key.toLowerCase()]));
}

async function fieldsOf(contentType: string, body: string): Promise<Leaf[]> {
  if (!/^(multipart\/form-data|application\/x-www-form-urlencoded)/i.test(contentType))
    return leavesOf(parseJson(body));
  const form = await new Response(body, { headers: { "content-type": contentType } }).formData().catch(() => []);
  return [...form].flatMap(([name, value]) => leavesOf(value, [name.toLowerCase()]));
}

/** The words of some HTML, with each link's address after its text. A mail's markup is never shown as markup. */
function wordsOf(node: DefaultTreeAdapterTypes.Node, depth = 0): string {
  if ("value" in node) return node.value.replace(/\s+/g, " ");
  if (!("childNodes" in node) || UNREAD_TAGS.has(node.nodeName) || depth > DEEPEST) return "";
  const inner = node.childNodes.map((child) => wordsOf(child, depth + 1)).join("");
  const href = "attrs" in node && node.nodeName === "a" && node.attrs.find(({ name }) => name === "href")?.value;
  if (href && href !== inner.trim()) return `${inner} <${href}>`;
  return BLOCK_TAGS.test(node.nodeName) ? `\n${inner}\n` : inner;
}

const htmlAsText = (html: string): string =>
  wordsOf(parse(html))
    .replace(/ *\n */g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();

/** Reads the body of a call to a mail service. The services nest and spell the same few fields in different ways. */
export async function readMail(contentType: string, body: string): Promise<Mail | undefined> {
  const leaves = await fieldsOf(contentType, body);
  const under = (key: RegExp): string[] =>
    leaves.filter(({ path }) => path.some((part) => key.test(part))).map(({ value }) => value);
  const isAddress = (value: string): boolean => value.includes("@");
  const to = under(/^(to|toaddresses|recipients?)$/).filter(isAddress);
  const [subject] = under(/^subject$/).filter((value) => !/^utf-8$/i.test(value));
  if (to.length === 0 || subject === undefined) return undefined;

  const bodies = under(/^((text|html)_?(body|part|content)?|body|content)$/).filter(
    (value) => value !== subject && !/^(text\/\w+|utf-8)$/i.test(value),
  );
  const plain = bodies.find((value) => !/<\/\w+>|<br\s*\/?>/i.test(value));
  const marked = htmlAsText(bodies.find((value) => value !== plain) ?? "");
  // Some apps put the link in the HTML part alone.
  const text = plain && linksIn(plain).length >= Math.min(1, linksIn(marked).length) ? plain : marked;
  return { from: under(/^(from|sender|fromemailaddress)$/).find(isAddress) ?? "", to, subject, text };
}

/** The web addresses in a text, without the punctuation that follows them. */
export function linksIn(text: string): string[] {
  const found = [...text.matchAll(/https?:\/\/[^\s<>"\\]+/g)].map(([link]) => link.replace(/[.,;:!?)\]']{1,9}$/, ""));
  return [...new Set(found)].filter((link) => URL.canParse(link));
}
