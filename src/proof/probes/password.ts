import type { Field, Route } from "../../domain/blueprint.ts";
import type { FullResponse } from "../scenario/request.ts";
import { nearMiss } from "./alter.ts";
import { tryApart } from "./apart.ts";
import { type Probe, type ProbeContext, type ProbeKind, replay, startsOf } from "./probe.ts";
import { type BodySlot, bodySlots, withBodySlot } from "./slots.ts";
import { isAccepted, type Sent } from "./transcript.ts";

const OLD_PASSWORD = /(^|[._])(current|old)/i;

/** The password with which this request proves who sends it, as opposed to one that it sets. */
function proofIn({ blueprint, transcripts }: ProbeContext, route: Route, start: Sent): BodySlot | undefined {
  const transcript = transcripts.find(({ scenario }) => scenario === start.scenario);
  const slots = bodySlots(start.request, route);
  const earlier = (transcript?.sent ?? [])
    .filter(({ index, request, response }) => index < start.index && request.route !== route.id && isAccepted(response))
    .map(({ request }) =>
      bodySlots(
        request,
        blueprint.routes.find(({ id }) => id === request.route),
      ).map(({ value }) => value),
    );
  const names = slots.filter(({ field, value }) => field.sensitive !== "password" && typeof value === "string");
  // A request that also carries a saved token, as a reset does, may set the old password anew.
  const signsIn = (values: unknown[]): boolean =>
    names.length > 0 && names.every(({ value }) => values.includes(value));
  return slots.find(
    ({ name, field, value }) =>
      (field.sensitive === "password" || field.sensitive === "secret") &&
      typeof value === "string" &&
      (Object.values(transcript?.secrets ?? {}).includes(value) ||
        earlier.some(
          (values) => values.includes(value) && (OLD_PASSWORD.test(name) || (!route.scheme && signsIn(values))),
        )),
  );
}

const IGNORES_CASE = /case.insensitive|ignor\w+ (letter )?case|any case|lower.cased/i;

/** A shared word, such as a joining code, may be taken in any case if its route says so. A person's password never is. */
export const mindsCase = ({ sensitive }: Field, { does }: Route): boolean =>
  sensitive === "password" || !IGNORES_CASE.test(does);

const wrongOnes = (right: string): [string, string | undefined][] => [
  ["left out", undefined],
  ["empty", ""],
  ["with one character changed", nearMiss(right)],
  ["without its last character", right.slice(0, -1)],
  ["with one more character", `${right}7`],
  ["in other letter case", right === right.toUpperCase() ? right.toLowerCase() : right.toUpperCase()],
];

/** Any way of failing is a closed door, and so is a form that is shown again without the cookie that it gave. */
export const letsIn = (response: FullResponse, success: FullResponse): boolean =>
  isAccepted(response) && response.status === success.status && response.setCookies.length >= success.setCookies.length;

/** A form that answers a wrong password with a page or a redirect, and the right one too, shows nothing by its status. */
const isTelling = ({ request, response }: Sent): boolean =>
  request.body.kind === "json" || response.setCookies.length > 0;

export const password: ProbeKind = {
  name: "password",
  rule: "Where a password proves who is calling, only the exact password does.",
  remedy: "Require the password, and compare all of it, as it was typed.",
  derive: (context) =>
    context.routes.flatMap((route): Probe[] => {
      const [door] = startsOf(context, route)
        .filter(isTelling)
        .flatMap((start) => [proofIn(context, route, start)].flatMap((slot) => (slot ? [{ start, slot }] : [])));
      if (!door) return [];
      const { start, slot } = door;
      const run: Probe["run"] = (underTest) =>
        replay(underTest, start, async (playback, request) => {
          const attempts = wrongOnes(String(slot.value))
            .filter(([, value]) => value !== slot.value)
            .filter(
              ([, value]) => mindsCase(slot.field, route) || value?.toLowerCase() !== String(slot.value).toLowerCase(),
            )
            .map(([change, value]) => ({
              change: `${slot.name} ${change}`,
              request: withBodySlot(request, slot, value),
              judge: (response: FullResponse) => (letsIn(response, start.response) ? "a refusal" : undefined),
            }));
          return {
            breaches: await tryApart(playback, attempts),
            held: `It refused ${attempts.length} wrong passwords.`,
          };
        });
      return [{ subject: route.id, route: route.id, run }];
    }),
};
