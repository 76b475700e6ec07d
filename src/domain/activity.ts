/** One call that the app made to the platform. */
export type PlatformCall = {
  /** A binding's kind, `outbound` for `fetch`, or `object_storage` for what a Durable Object asks of its own storage. */
  kind: string;
  /** The binding with its method or SQL, or the method and host. It holds no key and no value, so calls repeat it. */
  label: string;
  writes: boolean;
  /** The most rows or keys that it may have asked for, where it set a limit. */
  limit?: number;
  /** The sandbox made it fail. */
  failed?: true;
};

export type Derivation = { name: string; iterations: number; salt: string };

/** What one request or job asked of the platform, with the work that it left to `waitUntil`. */
export type Activity = {
  kind: "request" | "queue" | "cron" | "alarm" | "socket";
  method?: string;
  path?: string;
  status?: number;
  calls: PlatformCall[];
  derivations: Derivation[];
};

/** Fails the call with this label after `nth` others like it. An outbound call can also get a 503. */
export type InjectedFault = { during: Activity["kind"]; label: string; nth: number; how: "throws" | "answers_503" };

/** `pageSize`: KV and R2 list this many keys where they would list a thousand. */
export type Hindrance = { fault?: InjectedFault; pageSize?: number };
