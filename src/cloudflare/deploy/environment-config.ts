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

/** The config that Wrangler deploys: the proven one, with this environment's names, ids and addresses. */
export function environmentConfig(config: AppConfig, plan: DeployPlan, resources: readonly Resource[]): object {
  const destination = { app: config.name, env: plan.env };
  const idOf = (wanted: Resource): string | undefined => resources.find((each) => sameResource(each, wanted))?.id;
  const ownKeys = allKinds.flatMap(({ provisioning }) =>
    Object.entries(provisioning.config?.(config, destination, idOf) ?? {}),
  );
  return {
    ...config,
    ...Object.fromEntries(ownKeys),
    name: plan.worker,
    account_id: plan.account.id,
    keep_vars: true,
    workers_dev: plan.workersDev,
    ...(plan.routes.length > 0 && { routes: plan.routes }),
  };
}
