import { z } from "zod";

export const slugSchema = z
  .string()
  .max(60)
  .regex(/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/, "use lower-case words joined by dashes, like create-note");
export const sentenceIdSchema = z.string().regex(/^[SA]\d+$/, "use a sentence id, like S3");
export const requirementIdSchema = z.string().regex(/^R\d+$/, "use a requirement id, like R3");
export const envNameSchema = z.string().regex(/^[A-Z][A-Z0-9_]*$/, "use upper case, like API_KEY");

/** A module and one of its exports, as `src/notes.js#createNote`. */
export const exportRefSchema = z
  .string()
  .regex(/^src\/[\w/-]+\.js#[A-Za-z_$][\w$]*$/, "write it as src/file.js#exportName");
