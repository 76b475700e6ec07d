import type { z } from "zod";
import { BINDING_KINDS, type KindName, type ProvisionedKind } from "../domain/binding.ts";
import { ai } from "./ai.ts";
import { d1 } from "./d1.ts";
import { durableObject } from "./durable-object.ts";
import type { BindingKind, ResourceType } from "./kind.ts";
import { kv } from "./kv.ts";
import { queue } from "./queue.ts";
import { r2 } from "./r2.ts";
import { rateLimit } from "./rate-limit.ts";

const TABLE = { d1, kv, r2, durable_object: durableObject, queue, rate_limit: rateLimit, ai };

type Listed = (typeof TABLE)[KindName];
type AllOf<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;
type ConfigShape = AllOf<Listed["configShape"]>;

/** The keys of wrangler.jsonc that belong to bindings. */
export type BindingsConfig = z.output<z.ZodObject<ConfigShape>>;

/** Everything stored: a section for each kind that stores, and in it each binding's content, in a stable order. */
export type StorageDump = {
  [Dump in NonNullable<Listed["dump"]> as Dump["section"]]: Awaited<ReturnType<Dump["read"]>>;
};

type AnyKind = BindingKind<BindingsConfig>;

/** A provisioned kind must say how it is found and created, and no other may. */
const KINDS: {
  [Name in KindName]: AnyKind & {
    provisioning: { resource: Name extends ProvisionedKind ? ResourceType<BindingsConfig> : null };
  };
} = TABLE;

export const kindOf = ({ kind }: { kind: KindName }): AnyKind => KINDS[kind];

export const resourceTypeOf = (kind: ProvisionedKind): ResourceType<BindingsConfig> =>
  KINDS[kind].provisioning.resource;

/** In the order of their keys in wrangler.jsonc, and of their notes. */
export const allKinds: (AnyKind & { name: KindName })[] = BINDING_KINDS.map((name) => ({ ...KINDS[name], name }));

export const bindingsConfigShape: ConfigShape = Object.assign(
  {},
  ...BINDING_KINDS.map((name) => TABLE[name].configShape),
);

/** One value for each section of the storage dump. */
export const bySection = <Value>(make: () => Value) =>
  Object.fromEntries(allKinds.flatMap(({ dump }) => (dump ? [[dump.section, make()]] : []))) as Record<
    keyof StorageDump,
    Value
  >;
