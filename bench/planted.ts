import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { describeFindings, type Finding } from "../src/domain/finding.ts";
import { packagePath } from "../src/domain/package-root.ts";
import { openProver } from "../src/proof/prover.ts";
import { readAppSpec } from "../src/store/app/spec.ts";
import { syncFolder } from "../src/store/files/trees.ts";
import { corpusFiles } from "./corpus.ts";
import { openWorkspace } from "./workspace.ts";

const LEAST_SHARE = 0.9;

const editSchema = z.object({ file: z.string(), old: z.string().min(1), new: z.string() });
const bugsSchema = z.object({
  format: z.literal(1),
  bugs: z.array(z.object({ id: z.string(), kind: z.string(), effect: z.string(), edits: z.array(editSchema).min(1) })),
});
type Edit = z.infer<typeof editSchema>;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    /** How often each unbroken app is verified. */
    repeat: { type: "string", default: "10" },
    /** Only the bugs whose id matches. */
    only: { type: "string", default: "" },
  },
});

function withEdits(files: Record<string, Uint8Array>, edits: readonly Edit[]): Record<string, Uint8Array> {
  const edited = { ...files };
  for (const edit of edits) {
    const parts = new TextDecoder().decode(edited[edit.file]).split(edit.old);
    if (parts.length !== 2)
      throw new Error(`${edit.file} holds ${JSON.stringify(edit.old)} ${parts.length - 1} times, not once.`);
    edited[edit.file] = Buffer.from(parts.join(edit.new));
  }
  return edited;
}

function bugsFor(app: string): z.infer<typeof bugsSchema>["bugs"] {
  const file = packagePath("evals", "planted", `${app}.json`);
  return existsSync(file) ? bugsSchema.parse(JSON.parse(readFileSync(file, "utf8"))).bugs : [];
}

const workspace = openWorkspace();
const prover = openProver({ env: workspace.settings.env, browser: true });
const tally = { planted: 0, missed: [] as string[], unbroken: 0, falseAlarms: 0 };

function verify(files: Record<string, Uint8Array>): Promise<Finding[]> {
  const dir = join(workspace.dir, "subject");
  syncFolder(dir, files);
  return prover
    .verify({ dir, spec: readAppSpec(dir), seed: randomBytes(8).toString("hex") })
    .then(({ findings }) => findings);
}

async function measure(app: string): Promise<void> {
  const files = corpusFiles(app);
  for (const { id, edits } of bugsFor(app).filter((bug) => new RegExp(values.only).test(bug.id))) {
    const findings = await verify(withEdits(files, edits));
    tally.planted += 1;
    if (findings.length === 0) tally.missed.push(`${app}/${id}`);
    const by = [
      ...new Set(findings.map(({ code, probe, scenario }) => probe ?? [code, scenario].filter(Boolean).join(" in "))),
    ];
    console.log(`${app}/${id}: ${by.length > 0 ? `caught by ${by.slice(0, 3).join(", ")}` : "MISSED"}`);
  }
  for (let round = 1; round <= Number(values.repeat); round += 1) {
    const findings = await verify(files);
    tally.unbroken += 1;
    if (findings.length > 0) tally.falseAlarms += 1;
    console.log(
      `${app} unbroken, ${round}: ${findings.length > 0 ? `REFUSED: ${describeFindings(findings)}` : "passed"}`,
    );
  }
}

try {
  const all = readdirSync(packagePath("test", "corpus"));
  for (const app of positionals.length > 0 ? positionals : all) await measure(app);
} finally {
  await prover.close();
  workspace.remove();
}
const caught = tally.planted - tally.missed.length;
console.log(`Caught ${caught} of ${tally.planted} planted bugs. Missed: ${tally.missed.join(", ") || "none"}.`);
console.log(`Passed ${tally.unbroken - tally.falseAlarms} of ${tally.unbroken} verifications of unbroken apps.`);
process.exitCode = caught >= LEAST_SHARE * tally.planted && tally.falseAlarms === 0 ? 0 : 1;
