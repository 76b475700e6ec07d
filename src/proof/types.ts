import type { Blueprint } from "../domain/blueprint.ts";
import type { Finding } from "../domain/finding.ts";
import type { Shot } from "../domain/picture.ts";
import type { Proof, SabotageResult, ScenarioResult } from "../domain/proof.ts";
import type { Scenario } from "../domain/scenario.ts";
import type { AppSpec } from "../domain/spec.ts";
import type { PictureFile } from "./showroom/camera.ts";
import type { Showroom } from "./showroom/showroom.ts";

/** An app's folder, and what it must do. */
export type Subject = { dir: string; spec: AppSpec; seed: string };

export type EarlierVersion = Omit<Subject, "seed">;

export type CheckScope = {
  /** Ids of the scenarios that are due. */
  scenarios: string[];
  /** Files that must exist with no placeholder left. Compiler errors elsewhere are not this work's fault. */
  files: string[];
  /** Tables that must match the blueprint by now. */
  tables: string[];
  /** Tables of the earlier version, which need not be gone yet. */
  earlierTables?: string[];
  /** Routes that are built by now. Probes touch no others. */
  routes: string[];
  /** Leaves out the probes of the Worker, whose faults a designer cannot mend. The release gate runs them. */
  pagesOnly?: boolean;
  /** Given when this work answers for the upgrade: it holds a migration, or an upgrade scenario is due. */
  previous?: EarlierVersion;
  screenshotDir?: string;
};

export type ReleaseOptions = {
  screenshotDir?: string;
  /** The earlier version, to rehearse the upgrade from. */
  previous?: EarlierVersion;
};

export type TrialRequest = { method: string; path: string; headers?: Record<string, string>; body?: string };

/** A builder's own copy of the app, whose storage lasts until it is closed. */
export interface Trial {
  /** `{{secret.NAME}}` is filled in. Returns the answer and the Worker's log, as text for a model. */
  request(request: TrialRequest): Promise<string>;
  query(sql: string): Promise<string>;
  close(): Promise<void>;
}

/** Every proof that needs a runtime, behind one warm sandbox and browser. Calls may overlap. */
export interface Prover {
  /** The scaffold typechecks and starts. */
  boots(subject: Subject): Promise<Finding[]>;
  /** Names each scenario that passes on an app that answers `200 {}`, or 404, to everything. */
  findVacuous(scenarios: readonly Scenario[], blueprint: Blueprint, seed: string): Promise<Finding[]>;
  /** A builder's gate: static checks, the due scenarios and their probes, the costly ones once all else passes. */
  check(subject: Subject, scope: CheckScope): Promise<Proof>;
  /** The release gate without a model or sabotage: static checks, all scenarios, probes, rehearsal, dry run. */
  verify(subject: Subject, options?: ReleaseOptions): Promise<Proof>;
  /** Runs these scenarios alone, and gives their results in order. */
  play(subject: Subject, scenarios: readonly Scenario[], screenshotDir?: string): Promise<ScenarioResult[]>;
  /** `only` limits it to the breaks with these ids. */
  sabotage(subject: Subject, only?: readonly string[]): Promise<SabotageResult[]>;
  trial(subject: Subject): Promise<Trial>;
  /** The seeded app, to be looked at and used in a browser, or why it cannot be. */
  showroom(subject: Subject): Promise<Showroom | string>;
  /** Picture files as a model can be shown them. None without a browser. */
  redraw(files: readonly PictureFile[]): Promise<Shot[]>;
  close(): Promise<void>;
}
