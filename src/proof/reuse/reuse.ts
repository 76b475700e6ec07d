import { hash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { LoadedApp } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Reused, ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { QUOTED } from "../../rules/change/rename.ts";
import { boundsIn } from "../../rules/probes/paging.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { writeWhole } from "../../store/files/disk.ts";
import { readFolder } from "../../store/files/trees.ts";
import type { Probed } from "../probes/probe.ts";
import type { Transcript } from "../probes/transcript.ts";
import { contentKey, type Remembering } from "../tools.ts";
import type { Subject } from "../types.ts";
import { differsOnlyInLook, type Face, faceOf } from "./cosmetic.ts";
import { factoryDigest } from "./factory-digest.ts";

export type OnAsset = (path: string) => void;

type Played = { result: ScenarioResult; transcript?: Transcript };

/** Gives a probe's outcome from the memory, or else runs it. `stands`: the outcome is one to keep. */
export type ProbeMemory = <Outcome>(
  probe: { id: string; start?: object | undefined },
  run: (onAsset: OnAsset) => Promise<{ outcome: Outcome; stands: boolean }>,
) => Promise<Outcome>;

/** `assets` holds the digest of each static file that was asked for, or null where there was none. */
type Entry<Value> = { run: string; assets: Record<string, string | null>; value: Value };
type KeptScenario = Played & { pictures?: Uint8Array[] };

const RUNS_IN_WORKER = /^(src|migrations)\/|^wrangler\.jsonc$/;

/** The same app, which says which of its static files each of its worlds is asked for. */
export const watchingAssets = (app: LoadedApp, onAsset: OnAsset | undefined): LoadedApp =>
  onAsset ? { ...app, open: (options) => app.open({ ...options, onAsset }) } : app;

/** The blueprint without who wrote which file, and without the words that only a page shows. */
const behaviourOf = ({ files, tables, conventions, pages, ...rest }: Blueprint): unknown => [
  rest,
  tables.map(({ task, ...table }) => table),
  conventions.replace(QUOTED, '""'),
  pages.map(({ labels, does, ...page }) => page),
];

/** A signer is a function, which cannot be stored. A probe never needs it: it makes each request anew in its own world. */
const storable = (transcript: Transcript): Transcript => ({
  ...transcript,
  sent: transcript.sent.map(({ request: { signers, ...request }, ...sent }) => ({ ...sent, request })),
});

/**
 * One check's use of the memory. A result stands while the factory, the seed, the Worker with its config and
 * migrations, the scenario, and each static file that was really asked for are the same. Only passes are kept.
 */
export class Reuse {
  /** What stood on an earlier run's word. */
  readonly reused: Reused = { scenarios: [], probes: [] };
  readonly #remembering: Remembering;
  readonly #subject: Subject;
  readonly #files: Record<string, Uint8Array>;
  readonly #worker: string;

  constructor(remembering: Remembering, subject: Subject, hasBrowser: boolean) {
    this.#remembering = remembering;
    this.#subject = subject;
    this.#files = readFolder(subject.dir);
    const worker = Object.fromEntries(Object.entries(this.#files).filter(([path]) => RUNS_IN_WORKER.test(path)));
    this.#worker = contentKey(worker, factoryDigest(), subject.seed, hasBrowser, behaviourOf(subject.spec.blueprint));
  }

  async scenario(
    scenario: Scenario,
    screenshotDir: string | undefined,
    play: (onAsset: OnAsset) => Promise<Played>,
  ): Promise<Played> {
    const key = contentKey({}, this.#worker, scenario, needsBrowser(scenario) && this.#subject.spec.blueprint.pages);
    const kept = this.#recall<KeptScenario>(key);
    if (kept && (kept.value.pictures || !screenshotDir || !needsBrowser(scenario))) {
      if (kept.run !== this.#remembering.run) this.reused.scenarios.push(scenario.id);
      return withPictures(kept.value, screenshotDir);
    }
    const asked = new Set<string>();
    const { result, transcript } = await play((path) => asked.add(path));
    if (result.status === "passed" && transcript) {
      const pictures = screenshotDir && result.screenshots.map(({ file }) => readFileSync(file));
      this.#keep(key, asked, { result, transcript: storable(transcript), ...(pictures && { pictures }) });
    }
    return { result, transcript };
  }

  /** For the probes that these starts call for. One that asked for no static file does not rest on the pages. */
  probes(starts: readonly Transcript[], routes: readonly string[]): ProbeMemory {
    const { blueprint, vision } = this.#subject.spec;
    const isStatic = (page: string): boolean => blueprint.pages.some(({ id, file }) => id === page && file);
    const withoutPages = ({ scenario, messages }: Transcript): unknown => {
      // What such a page sends is among the starts already, flattened into plain requests.
      const steps = scenario.steps.map((step) =>
        JSON.stringify(isStep(step, "browser") && step.pages.every(isStatic) ? step.pages : step),
      );
      // A page sends some of those side by side, so their order is chance.
      return [{ ...scenario, steps: messages ? steps.sort() : steps }, [...(messages?.values() ?? [])]];
    };
    const bounds = boundsIn(
      [vision.text, blueprint.conventions, ...blueprint.pages.map(({ does }) => does)].join("\n"),
    );
    const ofWorker = contentKey({}, this.#worker, routes, bounds, starts.map(withoutPages));
    const ofPages = contentKey(
      {},
      ofWorker,
      blueprint.pages,
      blueprint.conventions,
      starts.flatMap(({ scenario, messages }) => (messages ? [] : [scenario])),
    );

    return async <Outcome>(
      { id, start }: { id: string; start?: object | undefined },
      run: (onAsset: OnAsset) => Promise<{ outcome: Outcome; stands: boolean }>,
    ): Promise<Outcome> => {
      const [plain, whole] = start
        ? [contentKey({}, this.#worker, id, start), contentKey({}, this.#worker, id, start, blueprint.pages)]
        : [contentKey({}, ofWorker, id), contentKey({}, ofPages, id)];
      const kept = this.#recall<Outcome>(plain) ?? this.#recall<Outcome>(whole);
      if (kept && kept.run !== this.#remembering.run) this.reused.probes.push(id);
      if (kept) return kept.value;
      const asked = new Set<string>();
      const { stands, outcome } = await run((path) => asked.add(path));
      if (stands) this.#keep(asked.size === 0 ? plain : whole, asked, outcome);
      return outcome;
    };
  }

  /** Keeps what all the probes showed of an app that passed them, for `probedBeforeLook`. */
  keepProbed(probed: Probed): void {
    this.#keep(contentKey({}, this.#worker, "probed"), new Set(), {
      face: faceOf(this.#subject.spec, this.#files),
      probed,
    });
  }

  /** What all the probes showed when this Worker was last proven, if its pages have since changed only in their look. */
  probedBeforeLook(): Probed | undefined {
    const kept = this.#recall<{ face: Face; probed: Probed }>(contentKey({}, this.#worker, "probed"));
    if (!kept || kept.run === this.#remembering.run) return undefined;
    const { face, probed } = kept.value;
    const renames = this.#remembering.renames?.() ?? [];
    return differsOnlyInLook(face, faceOf(this.#subject.spec, this.#files), renames) ? probed : undefined;
  }

  #digestOf(asset: string): string | null {
    const bytes = this.#files[`public${asset}`];
    return bytes ? hash("sha256", bytes) : null;
  }

  #recall<Value>(key: string): Entry<Value> | undefined {
    const { memory, trusts } = this.#remembering;
    const entry = memory.recall<Entry<Value>>(key);
    if (!entry || !trusts(entry.run)) return undefined;
    return Object.entries(entry.assets).every(([path, digest]) => this.#digestOf(path) === digest) ? entry : undefined;
  }

  #keep<Value>(key: string, asked: ReadonlySet<string>, value: Value): void {
    const { memory, run } = this.#remembering;
    const assets = Object.fromEntries([...asked].map((path) => [path, this.#digestOf(path)]));
    memory.keep(key, { run, assets, value } satisfies Entry<Value>);
  }
}

function withPictures({ result, transcript, pictures = [] }: KeptScenario, screenshotDir: string | undefined): Played {
  const screenshots = result.screenshots.flatMap((screenshot, index) => {
    const bytes = pictures[index];
    if (!screenshotDir || !bytes) return [];
    const file = join(screenshotDir, basename(screenshot.file));
    mkdirSync(screenshotDir, { recursive: true });
    writeWhole(file, bytes);
    return [{ ...screenshot, file }];
  });
  return { result: { ...result, screenshots }, transcript };
}
