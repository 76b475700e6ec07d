export type Binding = { type: string; name: string } & Record<string, unknown>;
export type Asset = { type: string; bytes: Uint8Array };

export type Version = {
  id: string;
  main: string;
  modules: Record<string, string>;
  assets: Record<string, Asset>;
  bindings: Binding[];
  compatibilityDate: string;
  compatibilityFlags: string[];
  annotations: Record<string, string>;
  migrationTag?: string;
  /** The Durable Object classes that exist once this version is uploaded. */
  classes: string[];
  observability?: unknown;
};

export type Worker = {
  tag: string;
  versions: Version[];
  /** Newest first, as Cloudflare lists them. */
  deployments: { id: string; created_on: string; versions: { version_id: string; percentage: number }[] }[];
  deployedFrom: "wrangler" | "dash";
  workersDev: boolean;
  /** Whether every uploaded version answers at an address of its own. */
  versionUrls: boolean;
  observability?: unknown;
  crons: string[];
  routes: string[];
  domains: string[];
};

export type Queue = {
  queue_id: string;
  queue_name: string;
  consumers: { consumer_id: string; type: "worker"; script: string }[];
};

/** All that the stand-in's one account holds, apart from the data, which workerd keeps. */
export const emptyAccount = () => ({
  workers: new Map<string, Worker>(),
  databases: [] as { uuid: string; name: string; version: string }[],
  namespaces: [] as { id: string; title: string }[],
  buckets: [] as { name: string }[],
  queues: [] as Queue[],
  /** Cloudflare may give fewer keys or objects than were asked for. */
  longestPage: 1000,
  subdomain: "stand-in" as string | undefined,
  /** Workers of other apps that are bound to the ones here. */
  dependants: [] as string[],
  hasR2: true,
  models: ["@cf/google/gemma-4-26b-a4b-it"],
  /** Uploaded assets by hash, and each upload session's paths by its token. */
  assets: new Map<string, Asset>(),
  manifests: new Map<string, Record<string, { hash: string }>>(),
});
export type Account = ReturnType<typeof emptyAccount>;

export const liveVersion = (worker: Worker): Version | undefined =>
  worker.versions.find(({ id }) => id === worker.deployments[0]?.versions[0]?.version_id);

export const queuesReadBy = ({ queues }: Account, worker: string): Queue[] =>
  queues.filter(({ consumers }) => consumers.some(({ script }) => script === worker));

/** An error as the API reports it. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** A part of a list, with the way to the next. */
export class Page {
  readonly items: unknown[];
  readonly info: object;

  constructor(items: unknown[], info: object) {
    this.items = items;
    this.info = info;
  }
}

export function found<Value>(value: Value | undefined, code: number, what: string): Value {
  if (value === undefined) throw new Refusal(404, code, `No such ${what}.`);
  return value;
}

export type Call = { params: string[]; query: URLSearchParams; request: Request };

/** By method and path under the account. `*` stands for one segment, and `**` for the rest. */
export type Routes = Record<string, (call: Call) => unknown>;

export const bodyOf = async <Body>({ request }: Call): Promise<Body> => (await request.json()) as Body;
