import { z } from "zod";
import { isObject } from "../domain/json.ts";

/** The part of JSON Schema that OpenAI, Anthropic, Gemini and local servers all take. */
export type PlainSchema = {
  type?: string;
  description?: string;
  enum?: unknown[];
  properties?: Record<string, PlainSchema>;
  required?: string[];
  additionalProperties?: PlainSchema | true;
  items?: PlainSchema;
  anyOf?: PlainSchema[];
};

type Node = Record<string, unknown>;

const BOUNDS = ["minimum", "maximum", "minItems", "maxItems", "maxLength"];
/** llama.cpp unrolls lengths into its grammar and refuses long ones. Zod gives every integer its widest bounds. */
const LARGEST_BOUND = 1_000;

/** What a model is shown of a tool's input. It is looser than the Zod schema, which still checks everything. */
export function plainSchema(input: z.ZodType): PlainSchema {
  const root: Node = z.toJSONSchema(input, { io: "input", unrepresentable: "any", reused: "inline" });
  const plain = simplify(root, root, ["#"]);
  return plain.properties || plain.anyOf ? { type: "object", ...plain } : { properties: {}, ...plain, type: "object" };
}

function simplify(node: unknown, root: Node, within: string[]): PlainSchema {
  if (!isObject(node)) return {};
  const { $ref, allOf, ...own } = node;
  if (typeof $ref === "string") {
    const target = resolve($ref, root);
    // A schema that holds itself is spelled out once, and is free-form below that.
    if (within.includes($ref)) return simplify({ type: target.type, ...own }, root, within);
    return simplify({ ...target, ...own }, root, [...within, $ref]);
  }
  if (Array.isArray(allOf)) return [own, ...allOf].map((part) => simplify(part, root, within)).reduce(intersect);

  const inner = (child: unknown) => simplify(child, root, within);
  const options = Array.isArray(node.type) ? node.type.map((type) => ({ ...node, type })) : (node.anyOf ?? node.oneOf);
  if (Array.isArray(options)) return { ...union(options.map(inner)), ...describe(node) };

  const plain: PlainSchema = { ...(typeof node.type === "string" ? { type: node.type } : {}), ...describe(node) };
  const values = "const" in node ? [node.const] : node.enum;
  if (Array.isArray(values)) plain.enum = values;
  if (node.type === "array") {
    plain.items = Array.isArray(node.prefixItems) ? union(node.prefixItems.map(inner)) : inner(node.items);
  }
  if (isObject(node.properties) && Object.keys(node.properties).length > 0) {
    plain.properties = Object.fromEntries(Object.entries(node.properties).map(([key, child]) => [key, inner(child)]));
    if (Array.isArray(node.required) && node.required.length > 0) plain.required = node.required;
  }
  // Said outright, because a server that compiles the schema lets the model write only the fields that it lists.
  if (node.type === "object" && (node.additionalProperties || !node.properties)) {
    const value = inner(node.additionalProperties);
    plain.additionalProperties = Object.keys(value).length > 0 ? value : true;
  }
  const bounds = BOUNDS.filter((name) => typeof node[name] === "number" && Math.abs(node[name]) <= LARGEST_BOUND);
  return { ...plain, ...Object.fromEntries(bounds.map((name) => [name, node[name]])) };
}

/** Patterns and defaults are told in words: servers that compile a schema choke on many patterns. */
function describe({ description, pattern, format, default: fallback }: Node): Pick<PlainSchema, "description"> {
  // Zod's own formats, such as starts_with, mean nothing without their pattern.
  const shape = typeof format === "string" && !format.includes("_") ? format : pattern && `Matches ${pattern}`;
  const shown = ["string", "number", "boolean"].includes(typeof fallback) && fallback !== "";
  const text = [description, description && shape ? `(${shape})` : shape, shown && `(default ${fallback})`]
    .filter(Boolean)
    .join(" ");
  return text ? { description: text } : {};
}

function union(options: PlainSchema[]): PlainSchema {
  const flat = options.flatMap((option) => option.anyOf ?? [option]);
  const distinct = [...new Map(flat.map((option) => [JSON.stringify(option), option])).values()];
  const [first = {}] = distinct;
  if (distinct.length === 1) return first;
  if (distinct.every((option) => option.enum && option.type === first.type && !option.description)) {
    return { ...first, enum: distinct.flatMap((option) => option.enum ?? []) };
  }
  return { anyOf: distinct };
}

function intersect(a: PlainSchema, b: PlainSchema): PlainSchema {
  if (!a.properties || !b.properties) return { ...b, ...a };
  const required = [...new Set([...(a.required ?? []), ...(b.required ?? [])])];
  return { ...b, ...a, properties: { ...a.properties, ...b.properties }, required };
}

function resolve(ref: string, root: Node): Node {
  const steps = ref.split("/").slice(1);
  const target = steps.reduce<unknown>((node, step) => (isObject(node) ? node[step] : undefined), root);
  return isObject(target) ? target : {};
}
