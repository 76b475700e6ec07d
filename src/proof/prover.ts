import { createSandbox } from "../cloudflare/sandbox/sandbox.ts";
import type { Proof } from "../domain/proof.ts";
import { assertRoomIn } from "../store/files/disk.ts";
import { readFolder } from "../store/files/trees.ts";
import type { CommandListener } from "../store/processes/commands.ts";
import { createBrowserPool } from "./browser/pool.ts";
import { boots, check, play, verify } from "./gate.ts";
import { sabotage } from "./sabotage/sabotage.ts";
import { findVacuous } from "./scenario/vacuity.ts";
import { redraw } from "./showroom/camera.ts";
import { openShowroom } from "./showroom/showroom.ts";
import { contentKey, createQueue, type ProofTools, type Remembering } from "./tools.ts";
import { openTrial } from "./trial.ts";
import type { Prover, Subject } from "./types.ts";

export type ProverOptions = {
  env: NodeJS.ProcessEnv;
  /** False skips the scenarios that need a browser. */
  browser: boolean;
  onCommand?: CommandListener;
  /** When it aborts, calls in progress reject with its reason. */
  signal?: AbortSignal;
  remembering?: Remembering | undefined;
};

/** Enough for the last check of every task that runs at one time. */
const REMEMBERED_PROOFS = 32;

const keyOf = ({ dir, spec, seed }: Subject, what: unknown): string =>
  contentKey(readFolder(dir), spec.plan, spec.blueprint, spec.scenarios, spec.vision.sentences, seed, what);

export function openProver({ env, browser, onCommand, signal, remembering }: ProverOptions): Prover {
  const closed = new AbortController();
  const stopped = AbortSignal.any([closed.signal, ...(signal ? [signal] : [])]);
  const tools: ProofTools = {
    sandbox: createSandbox(),
    browser: browser ? createBrowserPool(env) : undefined,
    onCommand,
    remembering,
    queue: createQueue(stopped),
  };
  const proofs = new Map<string, Proof>();

  function remember(key: string, proof: Proof): Proof {
    // A failure may be a busy machine's doing, so it is never the last word.
    if (proof.findings.length === 0) proofs.set(key, proof);
    for (const old of [...proofs.keys()].slice(0, -REMEMBERED_PROOFS)) proofs.delete(old);
    return proof;
  }

  async function untilStopped<Result>(work: () => Promise<Result>): Promise<Result> {
    stopped.throwIfAborted();
    const { promise, reject } = Promise.withResolvers<never>();
    const stop = (): void => reject(stopped.reason);
    stopped.addEventListener("abort", stop);
    try {
      assertRoomIn();
      return await Promise.race([promise, work().finally(assertRoomIn)]);
    } finally {
      stopped.removeEventListener("abort", stop);
    }
  }

  return {
    boots: (subject) => untilStopped(() => boots(tools, subject)),
    findVacuous: (scenarios, blueprint, seed) => untilStopped(() => findVacuous(scenarios, blueprint, seed)),
    check: (subject, scope) =>
      untilStopped(async () => {
        const key = keyOf(subject, [scope.scenarios, scope.files, scope.tables, scope.routes, scope.previous?.dir]);
        return proofs.get(key) ?? remember(key, await check(tools, subject, scope));
      }),
    verify: (subject, options = {}) =>
      untilStopped(async () => {
        const proof = await verify(tools, subject, options);
        remembering?.memory.settle(subject.seed);
        return remember(keyOf(subject, "verify"), proof);
      }),
    play: (subject, scenarios, screenshotDir) => untilStopped(() => play(tools, subject, scenarios, screenshotDir)),
    sabotage: (subject, only) =>
      untilStopped(() => sabotage(tools, subject, { only, verified: proofs.get(keyOf(subject, "verify"))?.scenarios })),
    trial: (subject) => untilStopped(() => openTrial(tools, subject)),
    showroom: (subject) =>
      untilStopped(async () => (tools.browser ? openShowroom(tools, tools.browser, subject) : "There is no browser.")),
    redraw: (files) =>
      untilStopped(async () => (tools.browser && files.length > 0 ? redraw(tools.browser, files) : [])),
    async close() {
      closed.abort(new Error("The prover was closed."));
      await Promise.all([tools.browser?.close(), tools.sandbox.close()]);
    },
  };
}
