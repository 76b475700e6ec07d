import type { z } from "zod";
import type { Binding } from "../domain/binding.ts";
import type { Blueprint } from "../domain/blueprint.ts";
import type { DeployEnv, Resource } from "../domain/deploy.ts";
import type { Finding } from "../domain/finding.ts";
import type { ClassMigration } from "../domain/spec.ts";
import type { SandboxParts, StorageReader } from "./sandbox-parts.ts";

/** What wrangler.jsonc is generated from. `bindings` holds only those of the kind that is asked. */
export type ConfigSource = {
  app: string;
  bindings: Binding[];
  blueprint: Blueprint;
  classMigrations: readonly ClassMigration[];
};

/** One environment of an app, as the config's `name` calls it. */
export type Destination = { app: string; env: DeployEnv };

/** Asks Cloudflare's API about the account. Undefined when there is no such thing. */
export type AskAccount = <Result>(path: string) => Promise<Result | undefined>;

/** Reads what each binding holds, for one section of the storage dump. */
export type Dumper<Config> = {
  section: string;
  read: (config: Config, reader: StorageReader) => Promise<Record<string, Record<string, unknown>>>;
};

export type ResourceType<Config> = {
  wanted(config: Config, destination: Destination): Resource[];
  /** Its id, if the account has it. */
  find(ask: AskAccount, resource: Resource): Promise<string | undefined>;
  /** Wrangler's arguments, before the resource's name. */
  createCommand: string[];
  /** Wrangler's whole arguments. */
  deleteCommand(resource: { name: string; id: string }): string[];
};

/**
 * All that the factory knows of one kind of binding. `Config` is its keys of wrangler.jsonc. No part is
 * optional: one that does not apply is `null`. `Dump` and `Provisioned` keep those parts' exact types for the table.
 */
export type BindingKind<Config, Dump = Dumper<Config> | null, Provisioned = unknown> = {
  /** An app may have only one. */
  single: boolean;
  /** What is written to it outlives a restart, and can be read back. */
  holdsData: boolean;
  /** Sabotage can drop what is written to it. */
  takesWrites: boolean;
  /** The blueprint gate's rules for this kind alone. */
  check: ((binding: Binding, blueprint: Blueprint) => Finding[]) | null;
  /** Its keys of wrangler.jsonc. An undefined value or an empty list is left out of the file. */
  generateConfig(source: ConfigSource): Record<string, unknown>;
  /** Its type in `Env`. */
  type(binding: Binding): string;
  sandbox: (config: Config) => SandboxParts;
  dump: Dump;
  provisioning: {
    /** What must exist on the account before the Worker can be deployed. */
    resource: Provisioned & (ResourceType<Config> | null);
    /** The keys that differ in a deployed config: an environment's own names and ids. */
    config:
      | ((config: Config, destination: Destination, idOf: (wanted: Resource) => string | undefined) => object)
      | null;
  };
  notes: {
    /** The file in notes/ that an engineer reads, without `.md`. */
    engineer: string;
    /** What a local run cannot prove, for the report. */
    production: string | null;
    /** What someone who runs the app with Wrangler must know. */
    readme: string | null;
  };
};

/** `configShape` is the allow-list of the kind's keys in wrangler.jsonc. */
export const defineKind = <
  Shape extends z.ZodRawShape,
  const Dump extends Dumper<z.output<z.ZodObject<Shape>>> | null,
  Provisioned,
>(
  configShape: Shape,
  kind: BindingKind<z.output<z.ZodObject<Shape>>, Dump, Provisioned>,
) => ({ configShape, ...kind });
