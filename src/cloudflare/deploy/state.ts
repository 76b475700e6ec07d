import { join } from "node:path";
import { z } from "zod";
import { DEPLOY_ENVS, type DeployEnv, type Resource, resourceSchema } from "../../domain/deploy.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { readIfPresent, writeWhole } from "../../store/files/disk.ts";
import { AUTHORS, gitIn } from "../../store/git/git.ts";
import type { CommandListener } from "../../store/processes/commands.ts";

/** It lies outside all that ships and all that a digest covers. It holds no secret. */
export const STATE_FILE = "deployments.json";

const KEPT_RELEASES = 20;

const releaseSchema = z.object({
  commit: z.string().regex(/^[0-9a-f]{40,64}$/),
  version: z.string(),
  at: z.string(),
  /** D1's bookmark from just before this release's migrations. */
  restorePoint: z.string().optional(),
  /** Where the release before this one fails on this one's schema. */
  oldCodeBreaks: z.array(z.string()).default([]),
  /** The Worker's last Durable Object migration. Cloudflare does not roll back across one. */
  classTag: z.string().optional(),
  /** It passed its live check. */
  checked: z.boolean(),
});
export type Release = z.infer<typeof releaseSchema>;

/** Records from before 0.2 do not say where a resource came from. */
const recordedSchema = resourceSchema.extend({ origin: z.enum(["created", "adopted"]).optional() });
export type Recorded = z.infer<typeof recordedSchema>;

const environmentSchema = z.object({
  env: z.enum(DEPLOY_ENVS),
  account: z.string(),
  /** What we created or were told to adopt. One with no id was about to be created. */
  resources: z.array(recordedSchema),
  /** The digest of each migration as it was applied. */
  migrations: z.record(z.string(), z.string()),
  /** Where its last live check ran. */
  url: z.string().optional(),
  /** The custom domain that a deploy last gave it. */
  domain: z.string().optional(),
  /** Oldest first. The last is live. */
  releases: z.array(releaseSchema),
});
export type Environment = z.infer<typeof environmentSchema>;

const stateSchema = z.object({ format: z.literal(1), environments: z.array(environmentSchema) });

export type Place = { appDir: string; env: DeployEnv; account: string };

function readEnvironments(appDir: string): Environment[] {
  const path = join(appDir, STATE_FILE);
  const bytes = readIfPresent(path);
  if (!bytes) return [];
  try {
    return stateSchema.parse(JSON.parse(bytes.toString())).environments;
  } catch (cause) {
    throw new FactoryError("input", {
      code: "deploy_state_damaged",
      message: `${path} cannot be read: ${cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause)}`,
      hint: `Bring it back with \`git restore ${STATE_FILE}\` in the app's folder. If a later Workerwright wrote it, upgrade.`,
      cause,
    });
  }
}

/** The environment as it was last deployed, on whichever account. */
export const lastEnvironment = (appDir: string, env: DeployEnv): Environment | undefined =>
  readEnvironments(appDir).findLast((each) => each.env === env);

export function readEnvironment({ appDir, env, account }: Place): Environment {
  const known = readEnvironments(appDir).find((each) => each.env === env && each.account === account);
  return known ?? { env, account, resources: [], migrations: {}, releases: [] };
}

export function updateEnvironment(place: Place, change: (current: Environment) => Partial<Environment>): void {
  const current = readEnvironment(place);
  const next = { ...current, ...change(current) };
  const others = readEnvironments(place.appDir).filter(
    ({ env, account }) => env !== place.env || account !== place.account,
  );
  const environments = [...others, { ...next, releases: next.releases.slice(-KEPT_RELEASES) }];
  writeWhole(join(place.appDir, STATE_FILE), `${JSON.stringify({ format: 1, environments }, null, 2)}\n`);
}

export const sameResource = (one: Resource, other: Resource): boolean =>
  one.kind === other.kind && one.name === other.name;

const ORIGINS: Record<string, Recorded["origin"]> = { create: "created", adopt: "adopted" };

/** A plan's `action` says where the resource came from. Without one, what the record said still holds. */
export function recordResource(place: Place, resource: Resource & { action?: string }, ours = true): void {
  const { kind, name, id, action = "keep" } = resource;
  updateEnvironment(place, ({ resources }) => {
    const origin = ORIGINS[action] ?? resources.find((each) => sameResource(each, resource))?.origin;
    const others = resources.filter((each) => !sameResource(each, resource));
    return { resources: ours ? [...others, { kind, name, id, origin }] : others };
  });
}

/** The commit that is live in production, or else in staging. */
export function deployedCommit(appDir: string): string | undefined {
  const liveIn = (env: DeployEnv): string | undefined => lastEnvironment(appDir, env)?.releases.at(-1)?.commit;
  return liveIn("production") ?? liveIn("staging");
}

/** Commits that one file as the factory's own work. Whatever else is staged or edited stays as it is. */
export async function commitState(appDir: string, message: string, onCommand?: CommandListener): Promise<void> {
  const git = gitIn(appDir, onCommand);
  if (!(await git.text(["status", "--porcelain", "--untracked-files=all", "--", STATE_FILE]))) return;
  await git.text(["add", "--", STATE_FILE]);
  const { name, email } = AUTHORS.factory;
  await git.text(["commit", "--quiet", `--author=${name} <${email}>`, "-m", message, "--", STATE_FILE]);
}

/** In each environment, the release that is live and the one that a rollback would bring back. */
export const releasesInUse = (appDir: string): Release[] =>
  readEnvironments(appDir).flatMap(({ releases }) => releases.slice(-2));

/** What no environment can go back on: the migrations applied there, and its Durable Object classes' last tag. */
export function settledOnCloudflare(appDir: string): { migrations: string[]; classTags: string[] } {
  const environments = readEnvironments(appDir);
  return {
    migrations: environments.flatMap(({ migrations }) => Object.keys(migrations)),
    classTags: environments.flatMap(({ releases }) => releases.flatMap(({ classTag }) => classTag ?? [])),
  };
}
