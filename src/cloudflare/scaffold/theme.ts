import type { DesignBrief } from "../../domain/design-brief.ts";
import { lines } from "./literal.ts";

type Tokens = Record<string, string>;

// Pages load nothing from another origin, so each stack names a face that Apple, Windows and Linux ship.
const SERIF = 'Charter, "Bitstream Charter", "Sitka Text", Cambria, "Noto Serif", "Liberation Serif", serif';
const OLD_STYLE = '"Iowan Old Style", "Palatino Linotype", P052, Georgia, "Liberation Serif", serif';
const NEUTRAL = 'Inter, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const HUMANIST = `Seravek, "Gill Sans Nova", Ubuntu, Calibri, ${NEUTRAL}`;
const GEOMETRIC = `"Avenir Next", Avenir, Montserrat, Bahnschrift, "URW Gothic", ${NEUTRAL}`;
const ROUNDED = `ui-rounded, Nunito, Quicksand, "Arial Rounded MT Bold", ${NEUTRAL}`;
const MONO = 'ui-monospace, "Cascadia Code", Menlo, Consolas, "Liberation Mono", monospace';

const faces = (heading: string, body: string, weight: number, tracking: string, reading = body): Tokens => ({
  "--font-heading": heading,
  "--font-body": body,
  "--font-reading": reading,
  "--heading-weight": String(weight),
  "--heading-tracking": tracking,
});

const TYPE: Record<DesignBrief["type"], Tokens> = {
  editorial: { ...faces(OLD_STYLE, NEUTRAL, 700, "-0.015em", SERIF), "--reading-size": "1.1875rem" },
  classic: faces(OLD_STYLE, HUMANIST, 500, "-0.01em"),
  humanist: faces(HUMANIST, HUMANIST, 650, "-0.015em"),
  geometric: faces(GEOMETRIC, NEUTRAL, 800, "-0.035em"),
  rounded: faces(ROUNDED, ROUNDED, 800, "-0.02em"),
  technical: faces(MONO, NEUTRAL, 700, "-0.04em"),
};

/** Lightness is fixed and chroma is low, so the contrast holds for any hue. */
function paper(hue: string, lightness: number, chroma: number): Tokens {
  const shade = (light: number, dark: number, tint: number): string =>
    `light-dark(oklch(${light} ${tint} ${hue}), oklch(${dark} ${Math.max(tint, 0.012)} ${hue}))`;
  return {
    "--bg": shade(lightness, 0.18, chroma),
    "--surface": shade(0.997, 0.23, chroma / 8),
    "--text": shade(0.22, 0.95, 0.015),
    "--muted": shade(0.46, 0.76, 0.02),
    "--border": shade(0.9, 0.33, chroma),
  };
}

const PAPER: Record<DesignBrief["paper"], Tokens> = {
  white: { ...paper("var(--hue)", 0.997, 0), "--shadow": "none" },
  warm: paper("85", 0.974, 0.011),
  tinted: paper("var(--hue)", 0.97, 0.012),
  dark: { ...paper("var(--hue)", 0.965, 0.02), "color-scheme": "dark" },
};

const SPACE = { compact: "0.75", regular: "1", airy: "1.3" };

const CORNERS: Record<DesignBrief["corners"], Tokens> = {
  square: { "--radius": "0.125rem", "--shadow": "none" },
  soft: { "--radius": "0.5rem" },
  round: { "--radius": "0.875rem", "--button-radius": "1.5rem" },
};

/** The variables that a design brief sets. */
export function themeTokens({ type, hue, paper: ground, density, corners }: DesignBrief): string {
  const tokens = {
    "--hue": String(hue),
    "--space": SPACE[density],
    ...TYPE[type],
    ...PAPER[ground],
    ...CORNERS[corners],
  };
  return lines(
    "/* This app's look, from the design in its blueprint. */",
    "@layer base {",
    "  :root {",
    Object.entries(tokens).map(([name, value]) => `    ${name}: ${value};`),
    "  }",
    "}",
  );
}
