import { transformSync } from "esbuild";

const PAINT =
  "[a-z-]*color(?:-scheme)?|background[a-z-]*|[a-z]+-shadow|outline[a-z-]*|text-decoration[a-z-]*|fill|stroke";
const TYPE = "font[a-z-]*|line-height|letter-spacing|text-align";
const ROOM = "(?:min-|max-)?(?:width|height)|(?:padding|margin|border)[a-z-]*|[a-z-]*gap";
/** A variable that holds a colour, a length or a number cannot say whether something is shown. */
const VARIABLE = String.raw`--[\w-]+: ?(?:#[\da-f]+|white|black|[\d.]+[a-z%]*|(?:rgba?|hsla?|okl[a-z]+|color-mix|light-dark)\([^;{}]*\)) ?`;
const STYLING = new RegExp(`(?<=[{;])(?:(?:${PAINT}|${TYPE}|${ROOM}):[^;{}]*|${VARIABLE})(?:;|(?=}))`, "gi");
const EMPTY_RULE = /[^{};]*\{\}/g;

/** A stylesheet without its paint, type, sizes and spacing. What is left can hide a thing, or lay it over another. */
export function withoutStyling(stylesheet: string): string {
  const options = { loader: "css", minifyWhitespace: true, legalComments: "none", logLevel: "silent" } as const;
  let rest = transformSync(stylesheet, options).code.trim().replace(STYLING, "");
  while (rest.includes("{}")) rest = rest.replace(EMPTY_RULE, "");
  return rest.replaceAll(";}", "}");
}
