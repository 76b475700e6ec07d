import { nameIn } from "../../bindings/names.ts";
import { allKinds } from "../../bindings/table.ts";
import type { DeployEnv, DeployPlan, Resource } from "../../domain/deploy.ts";
import type { AppConfig } from "../config.ts";
import { sameResource } from "./state.ts";

/** As Wrangler names the Worker of an environment. */
export const workerName = ({ name }: AppConfig, env: DeployEnv): string =>
  env === "staging" ? `${name}-staging` : name;

/** Everything that the app needs on an account, the Worker last. */
export function wantedResources(config: AppConfig, env: DeployEnv): Resource[] {
  const wanted: Resource[] = [
    ...allKinds.flatMap(({ provisioning }) => provisioning.resource?.wanted(config, { app: config.name, env }) ?? []),
    { kind: "worker", name: workerName(config, env) },
  ];
  return wanted.filter((resource, index) => wanted.findIndex((each) => sameResource(each, resource)) === index);
}

export const consumedQueues = ({ queues }: AppConfig, env: DeployEnv): string[] =>
  queues.consumers.map(({ queue }) => nameIn(env, queue));

type Target = Pick<DeployPlan, "env" | "worker" | "account" | "workersDev" | "routes">;

/** The config that Wrangler deploys: the proven one, with this environment's names, ids and addresses. */
export function environmentConfig(config: AppConfig, plan: Target, resources: readonly Resource[]): AppConfig {
  const destination = { app: config.name, env: plan.env };
  const idOf = (wanted: Resource): string | undefined => resources.find((each) => sameResource(each, wanted))?.id;
  const ownKeys = allKinds.flatMap(({ provisioning }) =>
    Object.entries(provisioning.config?.(config, destination, idOf) ?? {}),
  );
  const site = {
    account_id: plan.account.id,
    workers_dev: plan.workersDev,
    ...(plan.routes.length > 0 && { routes: plan.routes }),
  };
  return {
    // Left unset, every version that was ever uploaded stays public, on this environment's data.
    preview_urls: false,
    // Left unset, each deploy turns Workers Logs off.
    observability: { enabled: true },
    ...config,
    ...Object.fromEntries(ownKeys),
    ...site,
    name: plan.worker,
    keep_vars: true,
  };
}
