import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { pageFilePath } from "../../rules/blueprint/refs.ts";
import { matchPattern } from "../../rules/blueprint/routes.ts";
import { cheapestCover, savesOf, scenarioCost, stringsIn } from "../../rules/probes/steps.ts";
import { MARKUP, MARKUP_ATTRIBUTE } from "../../rules/probes/values.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { crashIn, injectedInto } from "./bad-input.ts";
import { type Sighting, watching } from "./page-watch.ts";
import {
  type Breach,
  breachOf,
  inPlayback,
  NO_START,
  nextStepFails,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  resolveNext,
} from "./probe.ts";
import {
  lenientMocks,
  type Typing,
  taintableFields,
  taintedActions,
  taintedVariants,
  textsSentBy,
  typesText,
} from "./taint.ts";
import { acceptedIn, isAccepted, isRead, plainStep, type Transcript } from "./transcript.ts";

const routeOf = (blueprint: Blueprint, request: ResolvedRequest): Route | undefined =>
  blueprint.routes.find(({ id }) => id === request.route);

const typingIn = (transcript: Transcript, blueprint: Blueprint): Typing => ({
  ...blueprint,
  sentAsText: textsSentBy(transcript, blueprint),
});

/** Each pair of a route that takes text and a place that may then show it. */
function goalsOf(transcript: Transcript, { blueprint, routes }: ProbeContext): string[] {
  const { scenario, sent } = transcript;
  const accepted = sent.filter(({ response }) => isAccepted(response));
  const pagesAfter = (index: number): string[] =>
    scenario.steps
      .slice(index + 1)
      .flatMap((step) => (isStep(step, "browser") ? step.pages.map((id) => `page ${id}`) : []));
  const writes = accepted.filter(({ request }) => routes.some(({ id }) => id === request.route));
  const paths = writes.flatMap(({ index, request }) => {
    const fields = taintableFields(request, routeOf(blueprint, request));
    const readers = accepted.filter((later) => later.index > index && isRead(later.request));
    const places = [...readers.map((later) => later.request.route), ...pagesAfter(index)];
    return fields.flatMap((field) =>
      [request.route, ...places].map((place) => `${request.route} ${field} in ${place}`),
    );
  });
  const typed = typesText(scenario, typingIn(transcript, blueprint))
    ? pagesAfter(-1).map((page) => `typing in ${page}`)
    : [];
  return [...new Set([...paths, ...typed])];
}

function markupProbes(context: ProbeContext): Probe[] {
  const candidates = context.transcripts.map((transcript) => ({
    transcript,
    goals: goalsOf(transcript, context),
    cost: scenarioCost(transcript.scenario.steps),
  }));
  const goals = candidates.flatMap((candidate) => candidate.goals);
  const untried = context.routes.filter(
    ({ id, body }) =>
      body?.kind !== "raw" &&
      body?.fields.some(({ type, sensitive }) => type === "text" && !sensitive) &&
      !goals.some((goal) => goal.startsWith(`${id} `)),
  );
  const picked = new Set(cheapestCover(candidates));
  return [
    ...candidates
      .filter((candidate) => picked.has(candidate))
      .map(
        ({ transcript }): Probe => ({
          subject: transcript.scenario.id + (transcript.messages ? "-requests" : ""),
          ...(!transcript.messages && { start: { scenario: transcript.scenario } }),
          run: (underTest) => replayTainted(underTest, transcript),
        }),
      ),
    ...untried.map(({ id }): Probe => ({ subject: id, route: id, run: NO_START })),
  ];
}

/** The scenario's doings without its checks, which texts with markup in them would fail. */
function doingsOf(transcript: Transcript): Step[] {
  return transcript.scenario.steps.flatMap((step, index): Step[] => {
    if (isStep(step, "http", "parallel")) {
      const requests = acceptedIn(transcript, index).map(({ spec }) => plainStep(spec));
      return "within" in step ? [{ settle: true }, ...requests] : requests;
    }
    if (isStep(step, "calls", "store", "logs")) return [{ settle: true }, ...savesOf(step)];
    return isStep(step, "ws", "restart", "assert") ? [] : [structuredClone(step)];
  });
}

type Seen = {
  breaches: Breach[];
  /** The texts that now have markup after them. */
  texts: Set<string>;
  /** Whether a text field has taken the markup, and an answer has given it back whole. */
  inTextField: boolean;
  cameBack: boolean;
  mangled?: Breach;
  refused: boolean;
};

function replayTainted(underTest: ProbedApp, transcript: Transcript): Promise<Outcome> {
  const steps = doingsOf(transcript);
  const sightings: Sighting[] = [];
  const injection = Promise.withResolvers<true>();
  const note = (sighting: Sighting): void => {
    sightings.push(sighting);
    if (sighting.injected) injection.resolve(true);
  };
  const browser = underTest.browser && watching(underTest.browser, note);
  const mocks = lenientMocks(transcript.scenario);
  return inPlayback({ ...underTest, browser }, { ...transcript.scenario, steps, mocks }, async (playback) => {
    const seen: Seen = { breaches: [], texts: new Set(), inTextField: false, cameBack: false, refused: false };
    let stoppedEarly = false;
    for (const step of steps) {
      if (isStep(step, "http")) {
        await sendTainted(playback, underTest.blueprint, seen);
        continue;
      }
      // What to look for on a page depends on which texts were taken, so the step is rewritten only now.
      if (isStep(step, "browser"))
        step.browser = taintedActions(step, typingIn(transcript, underTest.blueprint), seen.texts);
      // Once markup has become an element, the step would wait in vain for its text.
      stoppedEarly = await Promise.race([injection.promise, nextStepFails(playback)]);
      if (stoppedEarly) break;
    }
    const breaches = [...seen.breaches, ...pageBreaches(sightings, underTest.blueprint)];
    if (seen.mangled && !seen.cameBack) breaches.push(seen.mangled);
    const { scenario } = transcript;
    if (breaches.length > 0) return { scenario, breaches, held: "" };
    if (stoppedEarly && sightings.length === 0) return { notRun: "its steps did not get as far as showing the markup" };
    if (seen.texts.size > 0) return { scenario, breaches, held: "The markup stayed text." };
    return seen.refused
      ? { scenario, breaches, held: "The fields refuse markup." }
      : { notRun: "no field was reached" };
  });
}

async function sendTainted(playback: Playback, blueprint: Blueprint, seen: Seen): Promise<void> {
  const plain = resolveNext(playback);
  if (!plain) return playback.accept();
  const route = routeOf(blueprint, plain);
  for (const { request, slots, texts } of [
    ...taintedVariants(plain, route),
    { request: plain, slots: [], texts: [] },
  ]) {
    const response = await playback.send(request);
    const takesIt = isAccepted(response);
    if (takesIt) for (const text of texts) seen.texts.add(text);
    seen.inTextField ||=
      takesIt && slots.some(({ field }) => field.type === "text" && route?.body?.fields.includes(field));
    seen.refused ||= !takesIt && slots.length > 0;
    await inspect(playback, { request, response, route }, seen);
    if (takesIt || request === plain) return playback.accept(response);
  }
}

type Answer = { request: ResolvedRequest; response: FullResponse; route: Route | undefined };

async function inspect(playback: Playback, { request, response, route }: Answer, seen: Seen): Promise<void> {
  const report = (expected: string): Promise<Breach> =>
    breachOf(playback, { change: `${MARKUP} after what people typed`, request, response, expected });
  const crash = crashIn(response, route);
  const injected = injectedInto(response);
  if (crash) seen.breaches.push(await report(crash));
  if (injected) seen.breaches.push({ ...(await report("the text escaped in the HTML")), actual: `…${injected}…` });
  const strings = stringsIn(response.json);
  seen.cameBack ||= strings.some((text) => text.includes(MARKUP));
  // An excerpt may end in the middle of the markup, which is no change to it.
  const changed = strings.find((text) => text.includes(`${MARKUP_ATTRIBUTE}=`) && !text.includes(MARKUP.slice(0, 6)));
  if (changed && seen.inTextField) {
    seen.mangled ??= {
      ...(await report("the text in the JSON exactly as it was typed")),
      actual: JSON.stringify(changed),
    };
  }
}

function pageBreaches(sightings: readonly Sighting[], { pages }: Blueprint): Breach[] {
  const sighting = sightings.find(({ injected }) => injected);
  if (!sighting) return [];
  const page = pages.find(({ path }) => matchPattern(path, sighting.path));
  return [
    {
      change: `${MARKUP} after what people typed`,
      request: `the page ${page?.path ?? sighting.path} in a browser`,
      expected: "the markup shown as text",
      actual: `it became part of the page: ${sighting.injected}`,
      file: page?.file && pageFilePath(page.file),
    },
  ];
}

export const markup: ProbeKind = {
  name: "markup",
  rule: "Markup and SQL in what people type stay text.",
  remedy:
    "Store text as typed, through bound parameters. Show it with textContent or the html template, never innerHTML.",
  derive: markupProbes,
};
