/**
 * Plain JavaScript breaks TypeScript's rules all the time and still works. So the compiler runs at its strictest,
 * for the best inference, and only the diagnostics that mean a failure at run time are kept.
 */

export type Side = "worker" | "browser";

export type Diagnostic = { file: string; line: number; column: number; code: number; text: string };

/** What the code around a diagnostic shows. */
export type Surroundings = {
  side: Side;
  /** Properties that the app's code assigns somewhere. */
  assigned: ReadonlySet<string>;
  /** Names that classic scripts put in the page's global scope. */
  globals: ReadonlySet<string>;
};

const UNKNOWN_NAME = [2304, 2552, 2580, 2581, 2582, 2583, 2584, 2591, 2592, 2593, 2662, 2663, 18004];
const UNKNOWN_EXPORT = [1192, 2305, 2459, 2460, 2613, 2614, 2724];
const UNKNOWN_MODULE = 2307;
const UNKNOWN_PROPERTY = [2339, 2551];
/** Assigning to a constant or an import, using a name before its declaration, `this` before `super()`, no `new`. */
const ALWAYS_THROWS = [2348, 2377, 2448, 2449, 2588, 2632, 17009];
const NOT_CALLABLE = 2349;
const PROMISE_AS_CONDITION = 2801;

export function parseDiagnostics(output: string): Diagnostic[] {
  return [...output.matchAll(/^(.+?)\((\d+),(\d+)\): error TS(\d+): (.*(?:\r?\n[ \t].*)*)/gm)].map(
    ([, file = "", line, column, code, text = ""]) => ({
      file: file.replaceAll("\\", "/"),
      line: Number(line),
      column: Number(column),
      code: Number(code),
      text: text.replace(/\s+/g, " "),
    }),
  );
}

/** For the log: why the compiler's exit code need not fail a check. */
export function accountOf(diagnostics: readonly Diagnostic[], mistakes: ReadonlySet<Diagnostic>): string {
  const tolerated = diagnostics.filter((diagnostic) => !mistakes.has(diagnostic));
  const kinds = [...Map.groupBy(tolerated, ({ code }) => code)].map(
    ([code, same]) => `${same.length} × TS${code} (${same[0]?.text.slice(0, 80)})`,
  );
  const files = [...new Set([...mistakes].map(({ file }) => file))];
  return [
    ...(kinds.length > 0 ? [`Tolerated, as they do not fail at run time: ${kinds.join(", ")}.`] : []),
    ...(files.length > 0 ? [`Mistakes, which fail the work that owns the file: ${files.join(", ")}.`] : []),
  ].join(" ");
}

/** How to mend the mistake, or undefined when the diagnostic shows none. */
export function hintFor(diagnostic: Diagnostic, around: Surroundings): string | undefined {
  const { code, text } = diagnostic;
  if (missesAwait(diagnostic)) return "This is a Promise. Add await.";
  if (UNKNOWN_NAME.includes(code)) return nameHint(/'(.+?)'/.exec(text)?.[1] ?? "", around);
  if (UNKNOWN_EXPORT.includes(code)) return "Import a name that the module exports, or export this one from it.";
  // A browser takes `./part.js?v=2` for `./part.js`; the compiler does not.
  if (code === UNKNOWN_MODULE && !/[?#]/.test(text)) {
    return "Import a file that exists, by its relative path and with its .js ending.";
  }
  if (UNKNOWN_PROPERTY.includes(code)) return propertyHint(text, around);
  if (ALWAYS_THROWS.includes(code)) return "This throws when it runs. Correct the line.";
  if (code === NOT_CALLABLE && /Type '(String|Number|Boolean)' has no call/.test(text)) {
    return "This is a value, not a function. Remove the parentheses.";
  }
  return undefined;
}

function missesAwait({ code, text }: Diagnostic): boolean {
  if (code === PROMISE_AS_CONDITION) return true;
  const promise = "'Promise<[^']*'";
  const plain = "'(?![^']*Promise)[^']*'";
  return [
    `^Property '(?!then'|catch'|finally')[^']*' does not exist on type ${promise}`,
    `^Type ${promise} (?:must have a '\\[Symbol.iterator|is not an array type)`,
    `^Argument of type ${promise} is not assignable to parameter of type '(?![^']*Promise)(?:string|number|Body|Array|Buffer|Uint8|Crypto)`,
    `^Operator '[^']*' cannot be applied to types (?:${promise} and ${plain}|${plain} and ${promise})`,
    `^This comparison appears to be unintentional because the types (?:${promise} and ${plain}|${plain} and ${promise})`,
  ].some((pattern) => new RegExp(pattern).test(text));
}

function nameHint(name: string, { side, globals }: Surroundings): string | undefined {
  if (globals.has(name)) return undefined;
  return side === "worker"
    ? "Declare or import it. A Worker has no DOM, and env comes from the handler's argument."
    : "Declare or import it.";
}

/** Types that the compiler only guesses at: parsed data, object literals, unions, and errors that carry extras. */
const OPEN_TYPE =
  /^(unknown|never|object|Object|void|\w*Error|Function)$|^[{(].*[^\]]$| [|&] |^(Readonly|Partial|Record)</;
/** The compiler cannot know which element a selector finds, nor a form's named controls. */
const DOM_TYPE = /Element|Node|Event|Window|globalThis|Collection|Navigator/;
/** `form.title` and `form.name` are strings to the compiler, but controls in a form that has such fields. */
const CONTROL_PROPERTIES = ["value", "checked", "files", "focus", "select", "disabled", "addEventListener"];

function propertyHint(text: string, { side, assigned }: Surroundings): string | undefined {
  const [, property = "", type = ""] = /^Property '(.+?)' does not exist on type '(.+?)'\.(?: |$)/.exec(text) ?? [];
  if (type === "Env") return "Use a binding or secret that the blueprint lists. If you need another, report a blocker.";
  if (type.startsWith("typeof import(")) return "Use a name that the module exports.";
  // A union with a name of its own shows as a second complaint, about one of its members.
  if (text.includes(". Property '")) return undefined;
  // A stub of a class in parts is an intersection, and yet all of its methods are known.
  const isOpen = OPEN_TYPE.test(type) && !type.startsWith("DurableObjectStub<");
  if (assigned.has(property) || isOpen || type === "typeof globalThis") return undefined;
  if (side === "browser" && (DOM_TYPE.test(type) || CONTROL_PROPERTIES.includes(property))) return undefined;
  return "Correct the name. If the code is right as it is, put // @ts-ignore on the line above.";
}
