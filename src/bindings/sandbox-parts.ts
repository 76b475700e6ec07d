import type { Worker_Binding } from "miniflare";

/** What assets/sandbox/guest does with a binding before the app sees it. */
export type GuestBinding = { name: string } & (
  | { handling: "database" }
  /** A real binding, whose `methods` are counted, waited for and, on request, slowed. */
  | { handling: "watched"; methods: string[] }
  /** Made for each of `standIns`. */
  | { handling: "stand_in"; methods: string[] }
  | { handling: "rate_limit"; limit: number; period: number }
);

/** The scenario's answers for services that have no local mode. */
export type ServiceMocks = {
  /** Answers `env.AI.run`. */
  ai?: (model: string, input: unknown) => unknown;
};

/** A binding that workerd lacks. Each call of a method is answered in Node, and its values travel as JSON. */
export type StandIn = { name: string; methods: Record<string, (args: unknown[], mocks: ServiceMocks) => unknown> };

/** A Durable Object class of the host Worker that keeps a kind's data. Miniflare's files are named by their path there. */
export type Simulator = {
  namespace: string;
  className: string;
  module: string;
  miniflareModules: Record<string, string>;
  miniflareExtensions?: Record<string, string>;
};

/** What one kind adds to a world. */
export type SandboxParts = {
  /** workerd's bindings for the app. */
  app?: Worker_Binding[];
  /** workerd's bindings for the host Worker, which runs the controls and reads the stores. */
  host?: Worker_Binding[];
  guest?: GuestBinding[];
  standIns?: StandIn[];
  /** Slow to load, so only for an app that has a use for them. */
  simulators?: Simulator[];
  /** The app's own Durable Object classes, by binding. */
  objects?: { name: string; className: string }[];
};

/** Reads a running world's storage, without running any of the app's code. */
export type StorageReader = {
  /** Runs an operation of assets/sandbox/host/control.js. */
  control<Result>(operation: string, input?: object): Promise<Result>;
  /** By id, the keys and tables of each object of a class that stores something. */
  objects(className: string, binding: string): Promise<Record<string, Record<string, unknown>>>;
};

/** An entrypoint of assets/sandbox/host/services.js, with what it is told of the binding that it serves. */
export const hostService = (entrypoint: string, props: object = {}) => ({
  name: "host",
  entrypoint,
  props: { json: JSON.stringify(props) },
});

/** The name by which the host Worker reads one of the app's stores. */
export const hostName = (binding: string): string => `STORE_${binding}`;

export async function byBinding<Content>(
  names: string[],
  read: (name: string) => Promise<Content>,
): Promise<Record<string, Content>> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)])));
}
