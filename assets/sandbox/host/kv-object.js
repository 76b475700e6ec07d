import { current } from "./current.js";
import { KVNamespaceObject } from "./miniflare-kv.js";

/** Miniflare's KV, expiring keys on the sandbox's clock. */
export class KvObject extends KVNamespaceObject {
  constructor(state, env) {
    super(state, env);
    this.timers.now = () => (current.frozen ? 0 : Date.now()) + current.offset;
  }
}
