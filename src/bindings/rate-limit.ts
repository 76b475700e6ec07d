import { hash } from "node:crypto";
import { z } from "zod";
import { count, list, name } from "./config-fields.ts";
import { defineKind } from "./kind.ts";

/** Limiters with one id share their counters across a whole account, so each app and environment needs its own. */
const limiterId = (seed: string): string => String(hash("sha256", seed, "buffer").readUIntBE(0, 3) + 1);

const limiter = z.object({ name, namespace_id: name, simple: z.object({ limit: count, period: z.literal([10, 60]) }) });

export const rateLimit = defineKind(
  { ratelimits: list(limiter) },
  {
    single: false,
    holdsData: false,
    takesWrites: false,
    check({ name, limit, period }) {
      if (limit && (period === 10 || period === 60)) return [];
      return [
        {
          code: "field_missing",
          message: `Binding ${name} has no limit with a period of 10 or 60.`,
          hint: "Cloudflare offers only those periods. For a longer or exact limit, count in D1 and drop this binding.",
        },
      ];
    },
    generateConfig: ({ app, bindings }) => ({
      ratelimits: bindings.map(({ name, limit, period }) => ({
        name,
        namespace_id: limiterId(`${app}/${name}`),
        simple: { limit, period },
      })),
    }),
    type: () => "RateLimit",
    sandbox: ({ ratelimits }) => ({
      guest: ratelimits.map(({ name, simple }) => ({ name, handling: "rate_limit", ...simple })),
    }),
    dump: null,
    provisioning: {
      resource: null,
      config: ({ ratelimits }, { env }) => ({
        ratelimits: ratelimits.map((each) => ({
          ...each,
          namespace_id: env === "staging" ? limiterId(each.namespace_id) : each.namespace_id,
        })),
      }),
    },
    notes: {
      engineer: "rate-limits",
      production: "Here the rate limiter counts exactly. In production each location counts by itself, and roughly.",
      readme: null,
    },
  },
);
