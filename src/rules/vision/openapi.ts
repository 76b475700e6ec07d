import { isNode, parse, parseDocument, visit } from "yaml";
import { isObject } from "../../domain/json.ts";
import type { Aside, Cut, Piece } from "../../domain/vision.ts";
import { cutMarkdown } from "./markdown/cut.ts";
import { hasWords } from "./prose.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/** Where Swagger 2 keeps what OpenAPI 3 keeps under `components`. */
const SWAGGER_COMPONENTS = ["definitions", "parameters", "responses", "securityDefinitions"];

const fieldsOf = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

export const claimsToBeOpenApi = (text: string): boolean =>
  /^(openapi|swagger): *["']?\d|["'](openapi|swagger)["']\s*:\s*["']\d/m.test(text);

function operationsOf(path: string, item: unknown, kind: string): Piece[] {
  const entries = Object.entries(fieldsOf(item));
  const { parameters, ...shared } = Object.fromEntries(entries.filter(([name]) => !METHODS.includes(name)));
  const operations = entries.filter(([name]) => METHODS.includes(name));
  if (operations.length === 0) return [{ text: `${path} ${JSON.stringify(item)}`, section: kind }];
  return operations.map(([method, value]) => {
    const { tags, ...own } = fieldsOf(value);
    const all = [parameters, own.parameters].flat().filter(Boolean);
    const operation = { ...shared, ...own, ...(all.length > 0 && { parameters: all }) };
    const section = [kind, ...(Array.isArray(tags) ? [tags.join(", ")] : [])].join(" > ");
    return { text: `${method.toUpperCase()} ${path} ${JSON.stringify(operation)}`, section };
  });
}

/** An operation that is commented out is hidden text, like any other. */
function commentsIn(text: string): Aside[] {
  const document = parseDocument(text);
  const comments: (string | null | undefined)[] = [document.commentBefore];
  visit(document, (_, node) => {
    if (isNode(node)) comments.push(node.commentBefore, node.comment);
  });
  return [...comments, document.comment].flatMap((comment) =>
    comment && hasWords(comment) ? { why: "hidden", text: comment.trim() } : [],
  );
}

/**
 * Cuts OpenAPI or Swagger, in JSON or YAML: its description as prose, then a sentence for each operation and each
 * shared component. Undefined for another kind of document. Throws where the text is not valid YAML.
 */
export function cutOpenApi(text: string): Cut | undefined {
  const { info, paths, webhooks, components, ...rest } = fieldsOf(parse(text, { merge: true, logLevel: "error" }));
  if (rest.openapi === undefined && rest.swagger === undefined) return undefined;
  const { description, ...about } = fieldsOf(info);
  const { pieces: prose, setAside } = cutMarkdown(typeof description === "string" ? description : "");
  const general = Object.entries(rest).filter(([name]) => !SWAGGER_COMPONENTS.includes(name));
  const shared = Object.entries(rest).filter(([name]) => SWAGGER_COMPONENTS.includes(name));
  const pieces = [
    { text: JSON.stringify({ info: about, ...Object.fromEntries(general) }) },
    ...prose,
    ...Object.entries(fieldsOf(paths)).flatMap(([path, item]) => operationsOf(path, item, "Operations")),
    ...Object.entries(fieldsOf(webhooks)).flatMap(([name, item]) => operationsOf(name, item, "Webhooks")),
    ...[...Object.entries(fieldsOf(components)), ...shared].flatMap(([kind, group]) =>
      Object.entries(fieldsOf(group)).map(([name, value]) => ({
        text: `${name} ${JSON.stringify(value)}`,
        section: `Components > ${kind}`,
      })),
    ),
  ];
  return { pieces, setAside: [...setAside, ...commentsIn(text)] };
}
