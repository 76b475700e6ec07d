import { allEnded } from "../../domain/all-ended.ts";
import type { Route } from "../../domain/blueprint.ts";
import type { ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { cheapestCover, scenarioCost, stringsIn } from "../../rules/probes/steps.ts";
import { requestsOf, splitRequestLine } from "../../rules/scenario/steps.ts";
import { isTransient } from "../scenario/failure.ts";
import { runScenario } from "../scenario/runner.ts";
import type { AppUnderTest } from "../tools.ts";
import { holdsConnection } from "./checkpoints.ts";
import { type Flattened, flatten } from "./flatten.ts";
import { isAccepted, type Transcript, transcribe } from "./transcript.ts";

export type Played = { scenario: Scenario; result: ScenarioResult; transcript?: Transcript };

const before = (scenario: Scenario, step: number): Scenario => ({
  ...scenario,
  steps: scenario.steps.slice(0, step - 1),
});

/** The transcript of as much of a scenario as passes. */
async function soundPartOf(underTest: AppUnderTest, scenario: Scenario): Promise<Transcript[]> {
  const transcripts: Transcript[] = [];
  if (scenario.steps.length === 0) return transcripts;
  const { failure } = await underTest.queue(() =>
    runScenario(scenario, {
      ...underTest,
      inspect: async (playback) => void transcripts.push(await transcribe(scenario, playback)),
    }),
  );
  return failure && !isTransient(failure) ? soundPartOf(underTest, before(scenario, failure.step)) : transcripts;
}

/** A failed scenario is sound up to the step that failed, and that may be the only way to a route. */
async function fromFailures(underTest: AppUnderTest, played: readonly Played[], open: readonly string[]) {
  const candidates = played.flatMap(({ scenario, result: { failure, exchanges } }) => {
    if (!failure || isTransient(failure) || scenario.kind === "upgrade") return [];
    const sound = before(scenario, failure.step);
    const reached = exchanges.filter(({ step, response }) => step < failure.step && response.status < 400);
    const goals = reached.map(({ route }) => route).filter((route) => open.includes(route));
    return [{ sound, goals, cost: scenarioCost(sound.steps) }];
  });
  return (await allEnded(cheapestCover(candidates).map(({ sound }) => soundPartOf(underTest, sound)))).flat();
}

/** What tells one kind of request from another: its route, and each key of its query and body. */
function shapesOf({ steps }: Scenario, routes: readonly Route[]): string[] {
  return steps
    .flatMap(requestsOf)
    .filter(({ route, expect }) => routes.some(({ id }) => id === route) && !(Number(expect?.status) >= 400))
    .flatMap(({ route, http, json, form, multipart }) => {
      const query = new URLSearchParams(splitRequestLine(http).target.replace(/^[^?]*/, ""));
      const keys = JSON.stringify(json ?? form ?? multipart ?? {}).match(/"\w+"(?=:)/g) ?? [];
      return [route, ...[...query.keys(), ...keys].map((key) => `${route} ${key}`)];
    });
}

function messageShapesOf({ scenario, messages }: Flattened): string[] {
  return [...messages].flatMap(([index, said]) => {
    const [{ route } = { route: "" }] = scenario.steps.slice(index, index + 1).flatMap(requestsOf);
    return said.map((message) => `${route} says ${Object.keys(Object(message))} ${stringsIn(Object(message).type)}`);
  });
}

/** The scenarios whose pages or sockets send something that no plain request does, as plain requests. */
async function fromConnections(underTest: AppUnderTest, transcripts: readonly Transcript[], routes: readonly Route[]) {
  const known = new Set(transcripts.flatMap(({ scenario }) => shapesOf(scenario, routes)));
  const connected = transcripts.filter(({ scenario }) => scenario.steps.some(holdsConnection));
  const flattened = await Promise.all(connected.map((transcript) => flatten(transcript, underTest.blueprint)));
  const candidates = flattened.map((flat) => ({
    ...flat,
    goals: [...shapesOf(flat.scenario, routes), ...messageShapesOf(flat)].filter((shape) => !known.has(shape)),
    cost: scenarioCost(flat.scenario.steps),
  }));
  const derived = cheapestCover(candidates).map(async ({ scenario, messages }) =>
    (await soundPartOf(underTest, scenario)).map((transcript) => ({ ...transcript, messages })),
  );
  return (await allEnded(derived)).flat();
}

/** All that probes can start from: what passed, the sound part of what failed, and what pages and sockets sent. */
export async function transcriptsOf(
  underTest: AppUnderTest,
  played: readonly Played[],
  routes: readonly Route[],
): Promise<Transcript[]> {
  const passed = played.flatMap(({ transcript }) => transcript ?? []);
  const accepted = passed.flatMap(({ sent }) => sent.filter(({ response }) => isAccepted(response)));
  const open = routes.map(({ id }) => id).filter((id) => !accepted.some(({ request }) => request.route === id));
  const sound = [...passed, ...(await fromFailures(underTest, played, open))];
  return [...sound, ...(await fromConnections(underTest, sound, routes))];
}
