import { DurableObject } from "cloudflare:workers";
import { cases } from "./cases.js";
import { outcome } from "./outcome.js";

export class Counter extends DurableObject {
  async add() {
    const count = ((await this.ctx.storage.get("count")) ?? 0) + 1;
    await this.ctx.storage.put("count", count);
    return count;
  }

  fail() {
    throw new RangeError("Too far.");
  }
}

export default {
  async fetch(request, env) {
    const { group, name } = await request.json();
    return Response.json(await outcome(() => cases[group][name](env)));
  },
};
