import { z } from "zod";
import type { Picture } from "./picture.ts";
import type { Action } from "./scenario.ts";

const text = z.string().min(1);

/** One thing that a person does in a browser. It is flat, because a union of objects makes a far longer tool schema. */
const moveSchema = z.strictObject({
  do: z.enum([
    "goto",
    "click",
    "double_click",
    "fill",
    "select",
    "check",
    "uncheck",
    "press",
    "upload",
    "back",
    "reload",
  ]),
  on: text.optional().describe("A control's visible name, a path or a key"),
  with: z.string().optional().describe("The text, choice or file name"),
  content: z.string().optional().describe("An upload's text. Left out, it is a picture"),
  in: text.optional().describe("Text of the row or card that holds the control"),
});

export const visitSchema = z.strictObject({
  as: z
    .string()
    .regex(/^[\w-]{1,40}$/)
    .optional()
    .describe("Whose browser. Any new name is a stranger"),
  steps: z
    .array(moveSchema.refine((move) => move.on !== undefined || move.do === "back" || move.do === "reload", "needs on"))
    .max(25),
});

export type Move = z.infer<typeof moveSchema>;
export const WIDTHS = ["phone", "laptop"] as const;
export type Width = (typeof WIDTHS)[number];

/** Some steps in one person's browser, which keeps its page from one visit to the next. */
export type Visit = z.infer<typeof visitSchema> & { width?: Width };

/** A visit as it went. The steps after one that failed are not tried. */
export type Visited = Visit & { done: number; pages: string[] };

/** What the page should show after a finding's steps, and does not yet. */
export type Expectation = Extract<Action, { see: unknown } | { notSee: unknown }>;

export type WalkFinding = {
  problem: string;
  /** The sentence of the vision whose job it spoils. Without one, it is polish. */
  sentence?: string;
  expect?: Expectation;
  visits: Visited[];
  picture: Picture;
  /** Its steps went the same way when code replayed them on a fresh copy. */
  reproduced: boolean;
};

/** `mended`: the page now shows what the tester expected. `repaired`: a builder's repair was accepted, which code cannot confirm. */
export const WALK_STATUSES = ["mended", "repaired", "known", "polish", "not_reproduced"] as const;

export type WalkOutcome = { status: (typeof WALK_STATUSES)[number]; scenario?: string };
