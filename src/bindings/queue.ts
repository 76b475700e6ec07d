import { z } from "zod";
import { count, list, name } from "./config-fields.ts";
import { defineKind } from "./kind.ts";
import { nameIn, resourceName } from "./names.ts";
import { hostService } from "./sandbox-parts.ts";

/** Cloudflare's highest. Each `retry()` counts, so an app that keeps its own tally must never reach it. */
const MAX_RETRIES = 100;
const METHODS = ["send", "sendBatch"];

const consumer = z.object({
  queue: name,
  max_batch_size: count.optional(),
  max_batch_timeout: count.optional(),
  max_retries: count.optional(),
  retry_delay: count.optional(),
  dead_letter_queue: name.optional(),
});

export const queue = defineKind(
  {
    queues: z
      .object({ producers: list(z.object({ binding: name, queue: name })), consumers: list(consumer) })
      .prefault({}),
  },
  {
    single: false,
    holdsData: false,
    takesWrites: true,
    check({ name }, { triggers }) {
      const consumers = triggers.filter(({ kind, binding }) => kind === "queue" && binding === name).length;
      if (consumers === 1) return [];
      return [
        {
          code: "queue_consumers",
          message: `The queue ${name} has ${consumers} consumers.`,
          hint: `Give it exactly one trigger with kind "queue", binding "${name}" and a handler.`,
        },
      ];
    },
    generateConfig({ app, bindings, blueprint }) {
      const producers = bindings.map(({ name }) => ({ binding: name, queue: resourceName(app, name) }));
      const consumers = blueprint.triggers
        .flatMap(({ kind, binding }) => (kind === "queue" && binding ? [binding] : []))
        .map((binding) => ({
          queue: resourceName(app, binding),
          max_batch_size: 10,
          max_batch_timeout: 1,
          max_retries: MAX_RETRIES,
        }));
      return { queues: producers.length > 0 ? { producers, consumers } : undefined };
    },
    type: () => "Queue",
    sandbox: ({ queues: { producers } }) => ({
      app: producers.map(({ binding }) => ({ name: binding, queue: hostService("QueueProducer", { binding }) })),
      guest: producers.map(({ binding }) => ({ name: binding, handling: "watched", methods: METHODS })),
    }),
    dump: null,
    provisioning: {
      resource: {
        wanted: ({ queues: { producers, consumers } }, { env }) =>
          [
            ...[...producers, ...consumers].map((each) => each.queue),
            ...consumers.flatMap(({ dead_letter_queue }) => dead_letter_queue ?? []),
          ].map((name) => ({ kind: "queue", name: nameIn(env, name) })),
        async find(ask, { name }) {
          const found = await ask<{ queue_id: string; queue_name: string }[]>(
            `/queues?name=${encodeURIComponent(name)}`,
          );
          return found?.find(({ queue_name }) => queue_name === name)?.queue_id;
        },
        createCommand: ["queues", "create"],
        deleteCommand: ({ name }) => ["queues", "delete", name],
      },
      config: ({ queues: { producers, consumers } }, { env }) => ({
        queues: {
          producers: producers.map((each) => ({ ...each, queue: nameIn(env, each.queue) })),
          consumers: consumers.map((each) => ({
            ...each,
            queue: nameIn(env, each.queue),
            dead_letter_queue: each.dead_letter_queue && nameIn(env, each.dead_letter_queue),
          })),
        },
      }),
    },
    notes: {
      engineer: "queues",
      production:
        "Here a queue delivers each message once. In production a message can arrive twice, and out of order.",
      readme: null,
    },
  },
);
