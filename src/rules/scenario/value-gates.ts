import type { Code } from "../../domain/codes/code.ts";
import { messageOf } from "../../domain/errors.ts";
import type { Json } from "../../domain/scenario.ts";
import { IMAGE_FORMATS, SMALLEST_IMAGE } from "./images.ts";
import { JWT_ALGORITHMS, usesKeyPair } from "./jwt.ts";
import { MATCH_OPERATORS } from "./matchers.ts";
import { compilePattern } from "./patterns.ts";
import { BYTE_OPERATORS, CASED, isRecord, NOW, namesIn, TEMPLATE, VALUE_OPERATORS } from "./templates.ts";

/** The names that templates may use at one step, and where to report what is wrong there. */
export type Names = {
  variables: ReadonlySet<string>;
  secrets: ReadonlySet<string>;
  report(code: Code, message: string, hint: string): void;
};

/** `bytes` is a value where `$bytes` may stand; `matcher` also allows the match operators. */
type Use = "value" | "bytes" | "matcher";

const MAX_BYTES = 110 * 1024 * 1024;
const TYPES = ["string", "number", "boolean", "array", "object", "null"];

export const listOf = (names: Iterable<string>): string => [...names].slice(0, 40).join(", ") || "(none)";

function checkName(template: string, names: Names): void {
  const name = template.replace(CASED, "$1");
  const [head = "", ...path] = name.split(".");
  if (NOW.test(name) || name === "origin" || /^fresh\.[\w-]+$/.test(name) || names.variables.has(head)) return;
  if (head === "secret") {
    if (names.secrets.has(path.join("."))) return;
    names.report("unknown_secret", `{{${name}}} is no secret of the app.`, `Use one of: ${listOf(names.secrets)}.`);
    return;
  }
  const hints: Record<string, string> = {
    row: "{{row.x}} needs `each`, with x in every row.",
    i: "{{i}} needs `each`, `times` or `together`.",
    body: "{{body}} only has a meaning inside $hmac.",
  };
  const hint = name.startsWith("now")
    ? "Write a time like {{now:iso}}, {{now+2h:unix}} or {{now-30s:ms}}, with one offset."
    : `Save it in an earlier step (saved so far: ${listOf(names.variables)}). For literal braces use {"$literal": …}.`;
  names.report(
    "unknown_variable",
    `{{${name}}} has no value here.`,
    Object.hasOwn(hints, head) ? `${hints[head]}` : hint,
  );
}

export function checkPattern(source: string, names: Names): void {
  checkValue(source, names);
  try {
    compilePattern(source.replace(TEMPLATE, "x"));
  } catch (error) {
    names.report("bad_pattern", `${messageOf(error)}.`, "Write a JavaScript regular expression; (?i) may lead it.");
  }
}

const isSize = (size: Json | undefined, unit = 1): boolean =>
  typeof size === "number" && Number.isInteger(size) && size >= 0 && size * unit <= MAX_BYTES;

const GENERATORS: Record<string, { form: string; keys: string[]; valid(value: Record<string, Json>): boolean }> = {
  $literal: { form: '{"$literal": value}', keys: [], valid: () => true },
  $bytes: {
    form: `{"$bytes": 1000, "seed": 1} (at most ${MAX_BYTES}), as a raw body, a file's content or an expected body. With "format": "png" or "jpeg" it is a real picture, of ${SMALLEST_IMAGE} bytes or more`,
    keys: ["seed", "format"],
    valid: ({ $bytes, format }) =>
      isSize($bytes) && (format === undefined || (IMAGE_FORMATS.has(format) && Number($bytes) >= SMALLEST_IMAGE)),
  },
  $base64: {
    form: `{"$base64": "R0lGODlh"}, as a raw body, a file's content or an expected body`,
    keys: [],
    valid: ({ $base64 }) => typeof $base64 === "string" && /^[A-Za-z0-9+/]*={0,2}$/.test($base64),
  },
  $hex: {
    form: `{"$hex": "ffd8ff"}, as a raw body, a file's content or an expected body`,
    keys: [],
    valid: ({ $hex }) => typeof $hex === "string" && /^([\da-f]{2})*$/i.test($hex),
  },
  $repeat: {
    form: `{"$repeat": "text", "times": 100} (at most ${MAX_BYTES} characters)`,
    keys: ["times"],
    valid: (value) => typeof value.$repeat === "string" && isSize(value.times, value.$repeat.length),
  },
  $jwt: {
    form: `{"$jwt": claims, "key": "a secret, or the name of a key pair", "alg": one of ${listOf(JWT_ALGORITHMS)}, "header": optional, "prefix": optional}. To check a token use $token`,
    keys: ["key", "alg", "header", "prefix"],
    valid: ({ $jwt, key, alg = "HS256", header = {} }) =>
      isRecord($jwt) &&
      isRecord(header) &&
      JWT_ALGORITHMS.includes(String(alg)) &&
      (alg === "none" || typeof key === "string"),
  },
  $jwks: {
    form: '{"$jwks": "the name of a key pair", "alg": "RS256" or "ES256"}',
    keys: ["alg"],
    valid: ({ $jwks, alg = "RS256" }) => typeof $jwks === "string" && usesKeyPair(alg),
  },
  $hmac: {
    form: '{"$hmac": "text with {{body}}", "key": "…", "prefix": "optional", "encoding": "hex" or "base64"}',
    keys: ["key", "prefix", "encoding"],
    valid: ({ $hmac, key, encoding = "hex" }) =>
      typeof $hmac === "string" && typeof key === "string" && (encoding === "hex" || encoding === "base64"),
  },
};

function checkGenerated(operator: string, value: Record<string, Json>, names: Names, use: Use): void {
  const generator = GENERATORS[operator];
  if (!generator) return;
  const stray = Object.keys(value).some((key) => key !== operator && !generator.keys.includes(key));
  if (stray || !generator.valid(value) || (BYTE_OPERATORS.includes(operator) && use !== "bytes")) {
    names.report("bad_operator", `${operator} is used wrongly.`, `Write ${generator.form}.`);
  }
  if (operator === "$literal") return;
  const inner = operator === "$hmac" ? { ...names, variables: new Set([...names.variables, "body"]) } : names;
  for (const item of Object.values(value)) checkValue(item, inner);
}

/** What the operand should have been, when it is not. */
function wantedOperand(operator: string, operand: Json): string | undefined {
  if ((operator === "$re" || operator === "$signedBy") && typeof operand !== "string") return "a string";
  if (operator === "$absent" && typeof operand !== "boolean") return "true or false";
  if (operator === "$type" && !TYPES.some((type) => type === operand)) return `one of ${listOf(TYPES)}`;
  if (operator === "$contains" && operand === "") return "some text";
  if (/^\$(all|any)$/.test(operator) && !(Array.isArray(operand) && operand.length > 0)) return "a list of matchers";
  if (/^\$[gl]te?$/.test(operator) && !["number", "string"].includes(typeof operand)) return "a number or an ISO time";
  return undefined;
}

/** Checks the templates and operators in a value to send, or in a matcher. */
export function checkValue(value: Json | undefined, names: Names, use: Use = "value"): void {
  const inner = use === "matcher" ? use : "value";
  if (typeof value === "string") for (const name of namesIn(value)) checkName(name, names);
  if (Array.isArray(value)) for (const item of value) checkValue(item, names, inner);
  if (!isRecord(value)) return;
  const generator = VALUE_OPERATORS.find((operator) => operator in value);
  if (generator) {
    checkGenerated(generator, value, names, use);
    return;
  }
  const known = [...(use === "matcher" ? MATCH_OPERATORS : []), ...VALUE_OPERATORS];
  for (const [key, item] of Object.entries(value)) {
    const wanted = wantedOperand(key, item);
    checkValue(key, names);
    if (key.startsWith("$") && !known.includes(key)) {
      names.report("bad_operator", `${key} is no operator here.`, `Use one of: ${listOf(known)}.`);
    } else if (wanted) names.report("bad_operator", `${key} is used wrongly.`, `Give it ${wanted}.`);
    else if (key === "$re" && typeof item === "string") checkPattern(item, names);
    else checkValue(item, names, key === "$exact" ? "value" : inner);
  }
}
