import { z } from "zod";
import { describeFindings, type Finding } from "../domain/finding.ts";
import { type Draft, type ListKeys, mergePart, namesIn, type Part } from "../rules/work/draft.ts";
import { type AgentTool, agentTool } from "./types.ts";

const FINDINGS_SHOWN = 40;

export type Submission = {
  name: string;
  description: string;
  schema: z.ZodObject;
  keys: ListKeys;
  /** Turns a part into one that can be merged into the draft, or says why it cannot. */
  spellOut?(draft: Draft, part: Part): Part | string;
  /** A draft as its author is shown it, where a line of JSON for each item would not do. */
  show?(draft: Draft): string;
};

/** Told once in a role's notes, and by a finding when broken. Beside every field they are a third of a schema. */
const UNSHOWN = ["pattern", "minItems", "minimum", "maximum"];

/**
 * Shows the model a field's shape but lets any value in. The gates then judge the whole draft, so one faulty
 * item costs the model that item and not everything that it sent.
 */
function lenient(schema: z.ZodType): z.ZodType {
  const {
    $schema,
    default: _default,
    ...shape
  } = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema.pattern) delete jsonSchema.maxLength;
      for (const keyword of UNSHOWN) delete jsonSchema[keyword];
    },
  });
  return z.unknown().meta(shape).optional();
}

export function describeSome(findings: readonly Finding[]): string {
  const more = findings.length - FINDINGS_SHOWN;
  return describeFindings(findings.slice(0, FINDINGS_SHOWN)) + (more > 0 ? `\n…and ${more} more.` : "");
}

export type GatedDraft = {
  draft: Draft;
  gate(draft: Draft): Promise<Finding[]>;
};

/** The tool through which an artifact is handed in. It keeps `gated.draft` up to date, and ends once the gates pass. */
export function submitTool({ name, description, schema, keys, spellOut }: Submission, gated: GatedDraft): AgentTool {
  const fields = Object.fromEntries(Object.entries(schema.shape).map(([field, shape]) => [field, lenient(shape)]));
  const [list, key] = Object.entries(keys)[0] ?? [];
  return agentTool({
    name,
    description: `${description} Calls add to your draft: an item replaces its namesake, and any other field is replaced whole.`,
    input: z.strictObject({
      ...fields,
      remove: z
        .array(z.string())
        .optional()
        .describe(list ? `Items to take out of the draft, like "${list}:<${key}>"` : "Unused"),
      more: z.boolean().optional().describe("true: another part follows, so do not run the gates yet"),
    }),
    async run({ more, ...part }) {
      const notLists = Object.keys(keys).filter(
        (field) => field in part && !Array.isArray((part as Draft)[field] ?? []),
      );
      if (notLists.length > 0)
        return { verdict: "invalid", text: `Nothing was kept: ${notLists.join(", ")} must be a list.` };
      const whole = spellOut?.(gated.draft, part) ?? part;
      if (typeof whole === "string") return { verdict: "invalid", text: `Nothing was kept: ${whole}` };
      gated.draft = mergePart(gated.draft, whole, keys);
      if (more) return { verdict: "ok", text: `Kept ${namesIn(whole, keys).length} items. Send the rest.` };
      const findings = await gated.gate(gated.draft);
      if (findings.length === 0) return { verdict: "ok", text: "Accepted.", done: true };
      return {
        verdict: "refused",
        text: `Your draft is kept, but the gates refuse it. Send only what must change.\n${describeSome(findings)}`,
      };
    },
  });
}
