import { parseArgs } from "node:util";
import { lookChangeRows } from "./look-change.ts";
import { demoRows, logRows, manyScenarioRows, type Row, slowReplayRows, startUpRows } from "./rows.ts";
import { inWorkspace } from "./workspace.ts";

const { values } = parseArgs({ options: { json: { type: "boolean" } } });

const rows = await inWorkspace(async (workspace) => {
  const measured: Row[] = [];
  // In turn, so that no row competes with another for the machine. The log's rows come last: they add runs.
  for (const measure of [demoRows, slowReplayRows, startUpRows, manyScenarioRows, lookChangeRows, logRows]) {
    console.error(`Measuring ${measure.name}…`);
    measured.push(...(await measure(workspace)));
  }
  return measured.map((row) => ({
    ...row,
    ratio: row.value / row.baseline,
    holds: row.value <= row.limit * row.baseline,
  }));
});

function tableLine({ work, value, against, baseline, unit, ratio, limit, holds }: (typeof rows)[number]): string {
  const amount = (number: number): string => `${Math.round(number).toLocaleString("en")} ${unit}`;
  const target = Number.isFinite(limit) ? `${limit}, ${holds ? "holds" : "misses"}` : "none";
  return `| ${work} | ${amount(value)} | ${against}: ${amount(baseline)} | ${ratio.toFixed(2)} | ${target} |`;
}

const table = ["| Work | Took | Baseline | Ratio | Target |", "|---|---|---|---|---|", ...rows.map(tableLine)];
console.log(values.json ? JSON.stringify(rows, null, 2) : table.join("\n"));
process.exitCode = rows.every(({ holds }) => holds) ? 0 : 1;
