import type { Route } from "../../domain/blueprint.ts";
import { isRefused } from "../../rules/probes/refusals.ts";
import {
  isWebAddress,
  lengthsToTry,
  MEANT,
  padded,
  SCRIPTS,
  textOfLength,
  valueOfCopy,
} from "../../rules/probes/variants.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { encodeBody, type FullResponse } from "../scenario/request.ts";
import { describeRequest, describeResponse, type FieldValue, isUpload } from "./alter.ts";
import { crashIn } from "./bad-input.ts";
import { type Reading, readAll, readsAfter } from "./follow-ups.ts";
import { didWrite, intentOf, limitsMet, observe, repeatableStarts } from "./observe.ts";
import {
  BREACHES_SHOWN,
  type Breach,
  fork,
  type Outcome,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
} from "./probe.ts";
import { type BodySlot, bodyNodes, idsOf, isSamePlace, withBodySlot } from "./slots.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";

type Target = { context: ProbeContext; route: Route; start: Sent; slot: BodySlot };
type Trial = Reading & {
  value: FieldValue;
  text: string;
  isStored: boolean;
  readings: Map<Route, Reading>;
  log: string[];
};

const FIELDS_PER_ROUTE = 6;
/** More than this is no file's name, and no address that a header could carry. */
const LONGEST = { file: 250, password: 1000, formatted: 8000 };
/** A dump holds only the start of an R2 object. */
const LONGEST_COMPARED = 60_000;
const LIST_LENGTHS = [130, 100, 50, 20];

/** Sends each value in turn until one is not refused, and looks at what became of that one. */
function trial(
  underTest: ProbedApp,
  { context, start, slot }: Target,
  values: readonly FieldValue[],
): Promise<Trial | undefined> {
  return fork(underTest, start, async (playback, plain) => {
    const look = await observe(playback.world);
    for (const [index, value] of values.entries()) {
      const request = withBodySlot(
        plain,
        slot,
        isUpload(slot.value) ? { ...slot.value, filename: `${value}.${slot.value.filename.split(".").at(-1)}` } : value,
      );
      const response = await playback.send(request);
      if (isRefused(response.status) && index < values.length - 1) continue;
      const { changes } = await look();
      const text = typeof value === "string" ? value : "";
      const isStored = changes.some(({ fields }) => JSON.stringify(fields).includes(text));
      const readings = await readAll(
        playback,
        isAccepted(response) ? readsAfter(context, playback, start, response) : new Map(),
      );
      return { request, response, value, text, isStored, readings, log: await limitsMet(playback.world) };
    }
    return undefined;
  });
}

/** How a trial went worse than the one with a plain value. `whole`: it must also come back as it was sent. */
function setback(
  { route }: Target,
  plain: Trial,
  other: Trial,
  whole: "everywhere" | "stored" | undefined,
): Omit<Breach, "change"> | undefined {
  const said = (expected: string, actual: string, { request }: Reading = other) => ({
    request: describeRequest(request),
    expected,
    actual,
    log: other.log,
  });
  const crash = crashIn(other.response, route);
  if (crash) return said(crash, describeResponse(other.response));
  const [limit] = plain.log.length === 0 ? other.log : [];
  if (limit) return said("a 4xx, or no limit of the platform's", `${other.response.status}, and ${clip(limit, 200)}`);
  if (!isAccepted(other.response)) return undefined;
  const shows = ({ text }: FullResponse, value: string): boolean => text.includes(value);
  for (const [read, now] of other.readings) {
    const then = plain.readings.get(read)?.response;
    if (!then || !isAccepted(then)) continue;
    const isHidden = whole === "everywhere" && shows(then, plain.text) && !shows(now.response, other.text);
    if (now.response.status >= 500 || isHidden)
      return said("the value read back, as a plain one is", describeResponse(now.response), now);
  }
  const isCut = whole && plain.isStored && !other.isStored && other.text.length <= LONGEST_COMPARED;
  return isCut
    ? said(
        "the value stored whole, or a 4xx",
        `${other.response.status}, but storage holds only a part of it, or something else`,
      )
    : undefined;
}

async function stretch(underTest: ProbedApp, target: Target): Promise<Breach[]> {
  const { context, route, start, slot } = target;
  const { field, value } = slot;
  const intent = intentOf(context, route);
  const room = (route.body?.maxBytes ?? 0) - encodeBody(start.request.body).length - 20;
  const isFree = (field.type === "text" && field.sensitive !== "password") || isUpload(value);
  const plain = await trial(underTest, target, [isFree ? SCRIPTS.latin : value]);
  if (!plain || !isAccepted(plain.response)) return [];
  const breaches: Breach[] = [];
  const attempt = async (
    what: (tried: Trial) => string,
    values: FieldValue[],
    whole?: "everywhere" | "stored",
    mustAccept = false,
  ): Promise<Trial | undefined> => {
    const tried = breaches.length > 0 ? undefined : await trial(underTest, target, values);
    if (!tried) return undefined;
    const { request, response } = tried;
    const isUnfair = mustAccept && isRefused(response.status) && ![413, 429].includes(response.status);
    const unfair = {
      request: describeRequest(request),
      expected: "accepted, as Latin letters of that length are",
      actual: describeResponse(response),
    };
    const found = isUnfair ? unfair : setback(target, plain, tried, whole);
    if (found) breaches.push({ change: `${slot.name} ${what(tried)}`, ...found });
    return tried;
  };
  const long = ({ text }: Trial): string => `of ${text.length} characters`;
  const kept = MEANT.cuts.test(intent) ? undefined : "stored";

  if (Array.isArray(value)) {
    const lists = LIST_LENGTHS.map((length) =>
      Array.from({ length }, (_, copy) => valueOfCopy(value[0] ?? null, copy)),
    );
    await attempt((tried) => `with ${[tried.value].flat().length} items`, lists);
  } else if (isFree) {
    const isOpen = !isUpload(value) && !MEANT.latinOnly.test(route.does);
    await attempt(() => "in Cyrillic", [SCRIPTS.cyrillic], isOpen ? "everywhere" : undefined, isOpen);
    await attempt(() => "in Japanese and Arabic, with an emoji", [SCRIPTS.mixed], isOpen ? "everywhere" : undefined);
    const lengths = lengthsToTry(isUpload(value) ? Math.min(room, LONGEST.file) : room, intent, field.maxLength);
    const longest = await attempt(
      long,
      lengths.map((length) => textOfLength(length)),
      isUpload(value) ? undefined : kept,
    );
    // In a form, each byte is written as three.
    const length = Math.min(longest?.text.length ?? 0, Math.floor(room / (start.request.body.kind === "form" ? 9 : 3)));
    if (isOpen && longest && isAccepted(longest.response) && length > SCRIPTS.latin.length) {
      await attempt(
        (tried) => `${long(tried)} in Japanese`,
        [textOfLength(length, "日本語の文章")],
        kept,
        !MEANT.countsBytes.test(intent),
      );
    }
  } else if (typeof value === "string") {
    const isPassword = field.sensitive === "password";
    const lengths = isPassword
      ? [LONGEST.password, 100]
      : lengthsToTry(Math.min(room, LONGEST.formatted), intent, field.maxLength);
    await attempt(
      long,
      lengths
        .filter((length) => length > value.length + 1)
        .map((length) => padded(value, "x".repeat(length - value.length - 1))),
      isWebAddress(value) ? kept : undefined,
    );
    await attempt(() => "with Cyrillic and Japanese in it", [padded(value, "привет日本")]);
  }
  return breaches;
}

/** Each field once, from the cheapest request that has it. */
function targetsOf(context: ProbeContext, route: Route): Target[] {
  const starts = repeatableStarts(context, route).filter((sent) => !isRead(sent.request) && didWrite(sent));
  const all = starts.flatMap((start) => {
    const ids = idsOf(start, route);
    const callsOut = start.activity?.calls.some(({ kind }) => kind === "outbound");
    const isWorthTrying = (slot: BodySlot): boolean => {
      const { value, field } = slot;
      if (Array.isArray(value)) return value.length > 0;
      if (typeof value !== "string") return isUpload(value);
      // No mock answers for another address.
      return (
        field.type === "text" ||
        !(ids.some((id) => isSamePlace(id, slot) && /id$/i.test(slot.name)) || (callsOut && isWebAddress(value)))
      );
    };
    return bodyNodes(start.request, route)
      .filter(isWorthTrying)
      .map((slot) => ({ context, route, start, slot }));
  });
  const once = [...Map.groupBy(all, ({ slot }) => slot.field.name).values()].flatMap((same) => same.slice(0, 1));
  return once
    .toSorted((a, b) => Number(b.slot.field.type === "text") - Number(a.slot.field.type === "text"))
    .slice(0, FIELDS_PER_ROUTE);
}

async function stretchEach(underTest: ProbedApp, targets: readonly Target[]): Promise<Outcome> {
  for (const target of targets) {
    const breaches = await stretch(underTest, target);
    if (breaches.length > 0)
      return { scenario: target.start.scenario, breaches: breaches.slice(0, BREACHES_SHOWN), held: "" };
  }
  return { breaches: [], held: `It coped with long values and other scripts in ${targets.length} field(s).` };
}

export const longValue: ProbeKind = {
  name: "long_value",
  rule: "A valid value that is long, or in another script, gives no 5xx and reads back whole.",
  remedy:
    "Refuse with a 4xx what does not fit, and never cut it: a KV key holds 512 bytes, its metadata 1,024, a queue message 128 KB, a D1 row 2 MB and a statement 100 values. Count characters, match letters with \\p{L}, and percent-encode text for a header or btoa.",
  costly: true,
  derive: (context) =>
    context.routes.flatMap((route) => {
      const targets = route.body && route.body.kind !== "raw" ? targetsOf(context, route) : [];
      return targets.length > 0
        ? [{ subject: route.id, route: route.id, run: (underTest) => stretchEach(underTest, targets) }]
        : [];
    }),
};
