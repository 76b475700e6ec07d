import { z } from "zod";

/** The app's look. Code turns the choices into its `base.css`, so every page has them before a designer starts. */
export const designSchema = z.strictObject({
  brief: z
    .string()
    .trim()
    .min(1)
    .describe(
      "Three sentences for the designer: who uses it, how it should feel, how the main page is laid out and what leads it",
    ),
  type: z
    .enum(["editorial", "classic", "humanist", "geometric", "rounded", "technical"])
    .describe("editorial is all serif, for reading; classic has serif headings; technical has monospaced headings"),
  hue: z
    .number()
    .min(0)
    .max(360)
    .describe("25 red, 50 rust, 80 ochre, 150 green, 195 teal, 255 blue, 300 violet, 350 rose"),
  paper: z.enum(["white", "warm", "tinted", "dark"]),
  header: z
    .enum(["plain", "band", "masthead"])
    .describe("band is a deep bar in the hue; masthead a large, centred title"),
  density: z.enum(["compact", "regular", "airy"]),
  corners: z.enum(["square", "soft", "round"]),
});

export type DesignBrief = z.infer<typeof designSchema>;
