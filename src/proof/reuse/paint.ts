import { transformSync } from "esbuild";

const COLOUR = String.raw`(?:#[\da-f]+|white|black|(?:rgba?|hsla?|oklch|oklab|color-mix|light-dark)\([^;{}]*\))`;
const PAINTS =
  "[a-z-]*color(?:-scheme)?|background(?:-image)?|(?:box|text)-shadow|border(?:-[a-z-]+)?-radius|outline[a-z-]*|text-decoration[a-z-]*|fill|stroke|--hue";
/** A variable that holds a colour can be used for nothing else. */
const PAINT = new RegExp(`(?<=[{;])(?:(?:${PAINTS}):[^;{}"']*|--[\\w-]+: ?${COLOUR} ?)(?:;|(?=}))`, "gi");
const EMPTY_RULE = /[^{};]*\{\}/g;

/** What is left of a stylesheet without the declarations that only paint, and so can move, hide or reveal nothing. */
export function withoutPaint(stylesheet: string): string {
  const { code } = transformSync(stylesheet, {
    loader: "css",
    minifyWhitespace: true,
    legalComments: "none",
    logLevel: "silent",
  });
  let rest = code.trim().replace(PAINT, "");
  while (rest.includes("{}")) rest = rest.replace(EMPTY_RULE, "");
  return rest.replaceAll(";}", "}");
}
