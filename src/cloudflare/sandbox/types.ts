import type { StoredTable } from "../../bindings/d1.ts";
import type { ServiceMocks } from "../../bindings/sandbox-parts.ts";
import type { StorageDump } from "../../bindings/table.ts";

export type { StorageDump };

import type { Activity, Hindrance } from "../../domain/activity.ts";

/** A warm Workers runtime with no way out to the network. */
export interface Sandbox {
  /** Reads the app's folder as it stands. Throws a `failed` FactoryError when it cannot start or migrate. */
  load(dir: string): Promise<LoadedApp>;
  close(): Promise<void>;
}

export interface LoadedApp {
  /** A copy of the app on clean, migrated storage with fresh module state. Several may be open at once. */
  open(options: WorldOptions): Promise<World>;
  close(): Promise<void>;
}

export type OutboundCall = { method: string; url: string; headers: Record<string, string>; body: Uint8Array };

/** `hang` never answers: the app's own time-out fires, on the sandbox's clock. `refuse` is a failed connection. */
export type OutboundReply =
  { status: number; headers?: Record<string, string>; body?: string | Uint8Array } | { fail: "hang" | "refuse" };

export type WorldOptions = ServiceMocks & {
  /** A secret that is left out is unset. */
  secrets: Record<string, string>;
  /** Where the clock starts, in milliseconds since 1970. It runs on from there. */
  now?: number;
  /** The clock stands still instead, until it is moved. Timers still fire after their real time. */
  frozen?: boolean;
  /** Answers each call that the app makes. Without it, every call is refused. */
  outbound?: (call: OutboundCall) => OutboundReply | Promise<OutboundReply>;
  /** Told of each static file that is asked for, whether or not there is one. */
  onAsset?: (path: string) => void;
  /** Sabotage: writes to this binding report success and store nothing. */
  dropWrites?: string;
  /** Starts from a snapshot instead of clean storage. */
  from?: string;
  /** Keeps storage in this folder, and goes on from what it holds. */
  keepIn?: string;
  port?: number;
};

export type LogLine = { level: "log" | "error" | "uncaught" | "limit"; text: string };

export interface World {
  /** An origin on 127.0.0.1 that serves this world alone, to HTTP and WebSocket clients and to a browser. */
  readonly url: string;
  now(): number;
  /** Moves the clock, running timers, queue messages and alarms at their due times, in order. Never cron. */
  advance(ms: number): Promise<void>;
  cron(schedule: string): Promise<void>;
  /** Waits for `waitUntil` work, and runs the queue messages and alarms that are due. */
  settle(): Promise<void>;
  /** Drops module and object state and open sockets. Storage, the clock, queues, alarms and `url` stay. */
  restart(): Promise<void>;
  /** Drops each Durable Object from memory and keeps its sockets open. False when one will not sleep. */
  hibernate(): Promise<boolean>;
  /** A restart into other code, after applying the migrations that this storage lacks. */
  upgrade(app: LoadedApp): Promise<void>;
  /** Delays each storage call while `work` runs, so that a race shows as it would in production. */
  withSlowStorage<Result>(work: () => Promise<Result>): Promise<Result>;
  /** What each request and job has asked of the platform since this was last called, or since a restart. */
  activity(): Promise<Activity[]>;
  /** Makes one call fail, or lists short, until the next hindrance, reset or restart. */
  hinder(hindrance: Hindrance): Promise<void>;
  /** All lines so far. `uncaught` and `limit` lines mean that the app would have failed in production. */
  logs(): Promise<LogLine[]>;
  dump(): Promise<StorageDump>;
  /** What would be stored once every Durable Object had woken and applied its migrations. Throws if one fails. */
  dumpMigrated(): Promise<StorageDump>;
  /** The tables that the binding's migrations give a new object. Throws if one fails. */
  newObjectTables(binding: string): Promise<Record<string, StoredTable>>;
  /** Runs one read-only statement on the D1 database. */
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** Stores a value in a KV namespace or an R2 bucket, with the options that its own `put` takes. */
  put(binding: string, key: string, value: Blob, options: object): Promise<void>;
  /** Writes all storage, the clock and pending work into a folder, for `from`. */
  snapshot(dir: string): Promise<void>;
  /**
   * Starts over in the same process, on clean storage or `from` a snapshot, with an empty log. The secrets, the sabotage
   * and the app's module variables stay as they are.
   */
  reset(options: Partial<WorldOptions>): Promise<void>;
  /** Call after a request missed its deadline: stops code that may be looping, so that other worlds can go on. */
  abandon(): Promise<void>;
  close(): Promise<void>;
}
