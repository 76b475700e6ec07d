import { modelsNamedIn } from "../../bindings/ai-models.ts";
import type { DeployPlan } from "../../domain/deploy.ts";
import { numberedWeekdays } from "../../rules/blueprint/cron.ts";
import { CONFIG_FILE } from "../config.ts";
import { type Account, consumes, offersModel } from "./account.ts";
import { classChanges } from "./class-changes.ts";
import { consumedQueues } from "./environment-config.ts";
import type { Shipment } from "./shipment.ts";
import { type Environment, sameResource } from "./state.ts";

type Facts = { plan: DeployPlan; shipment: Shipment; account: Account; known: Environment; liveTag?: string };

function resourceWarnings({ plan, known }: Facts): string[] {
  return plan.resources.flatMap(({ kind, name, action }) => {
    if (action === "create") {
      const wasThere = known.resources.some((each) => each.id && sameResource(each, { kind, name }));
      return wasThere ? [`The ${kind} ${name} is gone from the account. A new, empty one will be made.`] : [];
    }
    const effect = kind === "worker" ? "Its code will be replaced" : "The app will use it and may change what it holds";
    return action === "adopt" ? [`The ${kind} ${name} exists, and Workerwright did not create it. ${effect}.`] : [];
  });
}

async function droppedQueues({ plan, shipment, account, known }: Facts): Promise<string[]> {
  const kept = consumedQueues(shipment.config, plan.env);
  const warnings: string[] = [];
  for (const { kind, name } of known.resources) {
    if (kind !== "queue" || kept.includes(name) || !(await consumes(account, plan.worker, name))) continue;
    warnings.push(`The Worker will stop reading the queue ${name}. Messages that are still in it will expire there.`);
  }
  return warnings;
}

async function unknownModels({ shipment: { config, files }, account }: Facts): Promise<string[]> {
  const sources = Object.entries(files).filter(([path]) => config.ai && /^src\/.*\.js$/.test(path));
  const warnings: string[] = [];
  for (const model of new Set(sources.flatMap(([, bytes]) => modelsNamedIn(Buffer.from(bytes).toString())))) {
    if (await offersModel(account, model)) continue;
    warnings.push(`Workers AI does not list the model ${model}, so the app's calls to it are likely to fail.`);
  }
  return warnings;
}

const scheduleWarnings = ({ shipment }: Facts): string[] =>
  shipment.config.triggers.crons.flatMap((schedule) => {
    const days = numberedWeekdays(schedule);
    return days ? `The schedule "${schedule}" runs on ${days}, because Cloudflare counts Sunday as 1.` : [];
  });

/** What a person must know of a deploy before it is made, the gravest first. */
export async function deployWarnings(facts: Facts): Promise<string[]> {
  const { plan, shipment, liveTag } = facts;
  return [
    ...classChanges(shipment.config.migrations, liveTag).deleted.map(
      (name) => `Every Durable Object of the class ${name} will be deleted, with its data.`,
    ),
    ...resourceWarnings(facts),
    ...(plan.live && plan.classMigrations.length > 0
      ? ["This release has a Durable Object migration, so Cloudflare will not roll it back."]
      : []),
    ...(await droppedQueues(facts)),
    ...(await unknownModels(facts)),
    ...scheduleWarnings(facts),
    ...shipment.leftOut.map(
      (key) => `"${key}" in ${CONFIG_FILE} is left out of the deploy, because the app was not proven with it.`,
    ),
  ];
}
