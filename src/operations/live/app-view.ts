import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { commitsSince, hasHandEdits } from "../../cloudflare/deploy/shipment.ts";
import { lastEnvironment } from "../../cloudflare/deploy/state.ts";
import { DEPLOY_ENVS, type DeployEnv } from "../../domain/deploy.ts";
import { foldDeploy } from "../../domain/deploy-state.ts";
import { faultOf } from "../../domain/errors.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { hasAppSpec, readAppSpec } from "../../store/app/spec.ts";
import { namesIn } from "../../store/files/disk.ts";
import { appOfRun } from "../../store/runs/ids.ts";
import { listRunIds, liveStatus } from "../../store/runs/runs.ts";
import type { OperationContext } from "../define.ts";
import { recordFor } from "../runs/records.ts";
import type { AppView } from "./schemas.ts";

/** The runs of each app by its name, newest first. Only the first line of each log is read. */
export type RunsByApp = Map<string | undefined, string[]>;

export const runsByApp = ({ settings }: OperationContext): RunsByApp =>
  Map.groupBy(listRunIds(settings), (id) => appOfRun(settings, id));

/** A log that cannot be read is passed over here. `runs` reports it. */
function* recordsOf(ids: readonly string[] = [], context: OperationContext, appDir?: string): Generator<RunRecord> {
  for (const id of ids) {
    let record: RunRecord;
    try {
      record = recordFor(context, id);
    } catch {
      continue;
    }
    const { started } = record.run;
    if (started.kind !== "eval" && started.appDir === (appDir ?? started.appDir)) yield record;
  }
}

/** The built apps in the output folder, and any folder that an app's latest run worked in. */
export function appDirs(runs: RunsByApp, context: OperationContext): string[] {
  const { out } = context.settings;
  const built = namesIn(out)
    .map((name) => join(out, name))
    .filter(hasAppSpec);
  const worked = [...runs.values()].flatMap((ids) => recordsOf(ids, context).next().value?.run.started.appDir ?? []);
  return [...new Set([...built, ...worked.filter((dir) => existsSync(dir))])];
}

/** A record from before addresses were kept in it has none, but the log of the deploy has. */
function loggedUrl(records: Iterable<RunRecord>, env: DeployEnv): string | null {
  for (const { events } of records) {
    const { round } = foldDeploy(events);
    if (round?.checked && round.planned.plan.env === env) return round.checked.url;
  }
  return null;
}

async function liveIn(appDir: string, env: DeployEnv, records: Iterable<RunRecord>): Promise<AppView["live"]> {
  const known = lastEnvironment(appDir, env);
  const worker = known?.resources.findLast(({ kind }) => kind === "worker");
  const release = known?.releases.at(-1);
  if (!known || !worker || !release) return [];
  const { commit, at: deployedAt, checked } = release;
  const [url, behind] = [
    known.domain ? `https://${known.domain}` : (known.url ?? loggedUrl(records, env)),
    (await commitsSince(appDir, commit)) ?? null,
  ];
  return [{ env, account: known.account, worker: worker.name, url, commit, deployedAt, checked, behind }];
}

export async function appView(appDir: string, runs: RunsByApp, context: OperationContext): Promise<AppView> {
  const view: AppView = {
    app: basename(appDir),
    appDir,
    state: "unfinished",
    problem: null,
    latestRun: null,
    live: [],
  };
  const records = () => recordsOf(runs.get(view.app), context, appDir);
  try {
    if (hasAppSpec(appDir)) {
      view.app = readAppSpec(appDir).app;
      view.live = (await Promise.all(DEPLOY_ENVS.map((env) => liveIn(appDir, env, records())))).flat();
      // A deploy proves an edit before it ships it.
      const headIsProven = view.live.some(({ behind }) => behind === 0);
      view.state = (await hasHandEdits(appDir, { headIsProven })) ? "edited" : "proven";
    }
  } catch (error) {
    Object.assign(view, { state: "damaged", problem: faultOf(error) });
  }
  const [latest] = records();
  return {
    ...view,
    latestRun: latest ? { id: latest.id, kind: latest.run.started.kind, status: liveStatus(latest) } : null,
  };
}
