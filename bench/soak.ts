import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { packagePath } from "../src/domain/package-root.ts";
import { readRun, verifyLog } from "../src/store/runs/runs.ts";
import { killTrial, takeReference } from "./kill-trial.ts";
import { inWorkspace } from "./workspace.ts";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "50" },
    "kills-per-demo": { type: "string", default: "10" },
    builds: { type: "string", default: "8" },
    seed: { type: "string", default: "soak" },
    parallel: { type: "string", default: "2" },
  },
});
const upTo = (count: number): number[] => Array.from({ length: Math.ceil(count) }, (_, index) => index + 1);

async function kills(): Promise<boolean> {
  if (Number(values.kills) === 0) return true;
  const reference = await takeReference();
  const each = Number(values["kills-per-demo"]);
  const trials = await pLimit(Number(values.parallel)).map(upTo(Number(values.kills) / each), async (number) => {
    const trial = await killTrial(reference, `${values.seed}-${number}`, each);
    const outcome = trial.problems.join("; ") || "resumed to the same app";
    console.log(`${trial.seed}: killed after events ${trial.kills.join(", ")}: ${outcome}`);
    return trial;
  });
  const whole = trials.filter(({ problems }) => problems.length === 0);
  console.log(
    `${trials.flatMap((trial) => trial.kills).length} kills. ${whole.length} of ${trials.length} demos resumed whole.`,
  );
  return whole.length === trials.length;
}

const sideBySide = (): Promise<boolean> =>
  inWorkspace(async ({ start, settings }) => {
    const build = [
      "build",
      packagePath("vision-docs", "shortlinks.md"),
      "--json",
      "--model",
      `replay:${packagePath("evals", "recordings", "shortlinks.jsonl")}`,
    ];
    const passed = await Promise.all(
      upTo(Number(values.builds)).map(async (number) => {
        const { id } = JSON.parse((await start([...build, "--name", `app-${number}`]).ended).stdout) as { id: string };
        const { status, cause } = readRun(settings, id).run;
        const { ok } = verifyLog(settings, id);
        console.log(
          `app-${number}: ${status}${cause ? ` (${cause.message})` : ""}, and its log ${ok ? "verifies" : "is damaged"}`,
        );
        return status === "ready" && ok;
      }),
    );
    console.log(`${passed.filter(Boolean).length} of ${passed.length} builds at once in one home reached ready.`);
    return passed.every(Boolean);
  });

process.exitCode = [await kills(), await sideBySide()].every(Boolean) ? 0 : 1;
