import { trackCall } from "./activity.js";
import { now, realSleep } from "./clock.js";
import { countQuery, countSubrequest } from "./limits.js";
import { log } from "./logs.js";
import { askOutside, world } from "./world.js";

/** Each way, as between a Worker and storage in another building. */
const SLOW_STORAGE_MS = 15;
/** How the storage behind a binding marks an error as a breach of a production limit. */
const LIMIT_MARK = "Production limit:";

/** Wraps methods of a real binding, so that its calls are counted, waited for and, on request, slowed. */
function watch(target, methods, count) {
  for (const method of methods) {
    const real = target[method];
    target[method] = async function (...args) {
      count();
      try {
        return await trackCall(async () => {
          if (!world.slowStorage) return await real.apply(this, args);
          await realSleep(SLOW_STORAGE_MS);
          return await real.apply(this, args).finally(() => realSleep(SLOW_STORAGE_MS));
        });
      } catch (error) {
        if (error?.message?.includes(LIMIT_MARK)) log("limit", error);
        throw error;
      }
    };
  }
}

function watchD1(database) {
  watch(Object.getPrototypeOf(database.prepare("SELECT 1")), ["first", "run", "all", "raw"], countQuery);
  watch(database, ["batch", "exec"], countQuery);
}

/** A window opens with its key's first call, so that a scenario never straddles two by chance. */
const rateLimiter = ({ name, limit, period }) => ({
  async limit({ key } = {}) {
    if (typeof key !== "string") throw new TypeError("A rate limit's key must be a string.");
    const { rateLimits } = world.memory;
    const id = `${name}:${key}`;
    if (!(rateLimits[id]?.until > now())) rateLimits[id] = { until: now() + period * 1000, calls: 0 };
    return { success: ++rateLimits[id].calls <= limit };
  },
});

const standIn = ({ name, methods }) =>
  Object.fromEntries(
    methods.map((method) => [
      method,
      (...args) => trackCall(() => askOutside("stand-in", { binding: name, method, args })),
    ]),
  );

export function installBindings(env, layout, secrets) {
  for (const binding of layout.bindings) {
    const { name, handling, methods } = binding;
    if (handling === "database") watchD1(env[name]);
    if (handling === "watched") watch(env[name], methods, countSubrequest);
    if (handling === "rate_limit") env[name] = rateLimiter(binding);
    if (handling === "stand_in") env[name] = standIn(binding);
  }
  Object.assign(env, layout.vars, secrets);
}
