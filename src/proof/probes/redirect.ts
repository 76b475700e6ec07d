import type { Route } from "../../domain/blueprint.ts";
import { isRecord } from "../../rules/scenario/templates.ts";
import type { FullResponse } from "../scenario/request.ts";
import { tryApart } from "./apart.ts";
import { type Probe, type ProbeKind, replay, startsOf } from "./probe.ts";
import { type Slot, slotsOf, withSlot } from "./slots.ts";
import type { Sent } from "./transcript.ts";

/** Only ever read back from an answer: no redirect is followed. */
const OTHER_HOST = "other-site.example";
const ELSEWHERE = [`https://${OTHER_HOST}/`, `//${OTHER_HOST}/`, `/\\${OTHER_HOST}/`];

/** Where an answer sends the browser: by its Location, or by a field that a page's script follows. */
const destinationsIn = ({ headers, json }: FullResponse): unknown[] => [
  headers.location,
  ...Object.entries(isRecord(json) ? json : {}).flatMap(([key, value]) =>
    /^(next|redirect)/i.test(key) ? [value] : [],
  ),
];

const wayBackIn = ({ request, response }: Sent, route: Route): Slot | undefined =>
  slotsOf(request, route).find(
    ({ value }) => typeof value === "string" && /^\/(?!\/)/.test(value) && destinationsIn(response).includes(value),
  );

const leaves = (response: FullResponse): boolean =>
  destinationsIn(response).some(
    (to) => typeof to === "string" && URL.parse(to, "https://app.example")?.host === OTHER_HOST,
  );

export const redirect: ProbeKind = {
  name: "redirect",
  rule: "A way back that the caller names, such as ?next=/page, leads nowhere but to this app.",
  remedy: "Resolve it with new URL(next, url), and follow it only if its origin is the app's own.",
  derive: (context) =>
    context.routes.flatMap((route): Probe[] => {
      const start = startsOf(context, route).find((sent) => wayBackIn(sent, route));
      const slot = start && wayBackIn(start, route);
      if (!slot) return [];
      const run: Probe["run"] = (underTest) =>
        replay(underTest, start, async (playback, request) => {
          const attempts = ELSEWHERE.map((address) => ({
            change: `${slot.name} set to ${address}`,
            request: withSlot(request, route, slot, address),
            judge: (response: FullResponse) => (leaves(response) ? "a refusal, or a page of this app" : undefined),
          }));
          return { breaches: await tryApart(playback, attempts), held: "It sent nobody to another site." };
        });
      return [{ subject: route.id, route: route.id, run }];
    }),
};
