import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import type { Preview } from "../../operations/preview/preview.ts";
import { pageOfRows, storesOf } from "../../operations/preview/stores.ts";
import { type Handler, handler } from "./guarded-server.ts";

const TEN_YEARS_MS = 3653 * 86_400_000;

export function stateOf({ url, runtime, activity, disguises, people, summary }: Preview) {
  const shown = summary();
  const { spec, secrets } = runtime.edition;
  const { routes = [], triggers = [], secrets: declared = [] } = spec?.blueprint ?? {};
  const home = shown.pages.find((page) => page.url)?.path ?? "/";
  return {
    ...shown,
    homeUrl: url + home,
    staleBecause: runtime.staleBecause,
    clockAheadMs: runtime.now() - Date.now(),
    secrets: declared.map(({ name, purpose }) => ({
      name,
      purpose,
      madeUp: secrets.madeUp[name],
      isSet: name in secrets.values,
    })),
    people: people().map(({ name, schemes, headers, cookies }) => ({
      name,
      schemes,
      headers: Object.entries(headers).map(([header, value]) => `${header}: ${secrets.conceal(value)}`),
      expired: cookies.length > 0 && cookies.every(({ expiresAt }) => expiresAt <= runtime.now()),
      url: url + disguises.pathFor(name, home),
    })),
    strangerUrl: url + disguises.pathFor(undefined, home),
    routes: routes.map(({ method, path, scheme }) => ({ method, path, scheme })),
    crons: triggers.filter(({ kind }) => kind === "cron").map(({ id, schedule, does }) => ({ id, schedule, does })),
    calls: activity.calls(),
    recent: activity.recent(),
  };
}

/** What the console's page may call, by name. */
export function consoleHandlers(preview: Preview): Map<string, Handler> {
  const { runtime, activity } = preview;
  const notice = (text: string): void => activity.record({ kind: "notice", text });
  const page = z.coerce.number().int().min(1).default(1);
  return new Map(
    Object.entries({
      state: () => stateOf(preview),
      cron: handler(z.object({ id: z.string() }), async ({ id }) => {
        const world = await runtime.world();
        const schedule = runtime.edition.spec?.blueprint.triggers.find((trigger) => trigger.id === id)?.schedule;
        if (!schedule) {
          const message = `The app has no cron named ${id}.`;
          throw new FactoryError("input", { code: "invalid_input", message, hint: "Choose one that is listed." });
        }
        const earlier = (await world.logs()).length;
        notice(`Running the cron ${id}.`);
        await world.cron(schedule);
        return { lines: (await world.logs()).slice(earlier) };
      }),
      // Without a distance, the clock goes back to the real time.
      clock: handler(z.object({ byMs: z.number().positive().max(TEN_YEARS_MS).optional() }), async ({ byMs }) => {
        await runtime.setClock(byMs ? runtime.now() + byMs : Date.now());
        notice(`The app's clock now says ${new Date(runtime.now()).toISOString()}.`);
      }),
      reset: handler(z.object({ empty: z.boolean() }), async ({ empty }) => {
        const data = await runtime.start({ reset: true, empty });
        notice(data === "seeded" ? "Started over with the sample data." : "Started over with no data.");
        return { data };
      }),
      data: handler(
        z.object({ store: z.string().optional(), search: z.string().default(""), page }),
        async ({ store, ...wanted }) => {
          const stores = storesOf(await (await runtime.world()).dump());
          const chosen = stores.find(({ name }) => name === store) ?? stores[0];
          return {
            stores: stores.map(({ name, rows }) => ({ name, count: rows.length })),
            chosen: chosen && { name: chosen.name, ...pageOfRows(chosen, wanted) },
          };
        },
      ),
    }),
  );
}
