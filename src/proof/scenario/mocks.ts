import type { OutboundCall, OutboundReply } from "../../cloudflare/sandbox/types.ts";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import { parseJson } from "../../domain/json.ts";
import type { Json, Mock } from "../../domain/scenario.ts";
import { fillText, fillValue, type Scope } from "../../rules/scenario/templates.ts";

/** What a `calls` step sees of one call, and the bytes that an `$hmac` in it is checked against. */
export type SeenCall = { view: Json; bytes: Uint8Array };

const fitsGlob = (glob: string, text: string): boolean =>
  new RegExp(`^${glob.split("*").map(escapeRegExp).join(".*")}$`, "s").test(text);

/** Answers the app's outbound calls and Workers AI from a scenario's mocks, and keeps what was asked. */
export class Mocks {
  readonly unmocked: string[] = [];
  /** By the mock's name. Their number decides which reply is next. */
  readonly calls = new Map<string, SeenCall[]>();
  readonly #mocks: [string, Mock][];
  readonly #scope: () => Scope;

  constructor(mocks: Record<string, Mock>, scope: () => Scope) {
    this.#mocks = Object.entries(mocks);
    this.#scope = scope;
  }

  callsTo(name: string): SeenCall[] {
    return this.calls.get(name) ?? [];
  }

  outbound({ method, url, headers, body }: OutboundCall): OutboundReply {
    const text = Buffer.from(body).toString();
    const json = parseJson(text);
    const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    const form = isForm ? { form: Object.fromEntries(new URLSearchParams(text)) } : undefined;
    const view = { method, url, headers, text, ...form, ...(json === undefined ? {} : { json }) };
    const fits = (verb: string, target: string): boolean =>
      fitsGlob(verb, method) && [url, url.replace(/\/?(\?.*)?$/s, "")].some((form) => fitsGlob(target, form));
    const reply = this.#replyTo(`${method} ${url}`, { view, bytes: body }, fits);
    if (reply.fail) return { fail: reply.fail };
    const isJson = reply.json !== undefined;
    return {
      status: reply.status ?? 200,
      headers: { ...(isJson ? { "content-type": "application/json" } : {}), ...reply.headers },
      body: isJson ? JSON.stringify(reply.json) : reply.text,
    };
  }

  ai(model: string, input: unknown): unknown {
    const text = JSON.stringify(input ?? null);
    const call = { view: { model, text, json: parseJson(text) ?? null }, bytes: Buffer.from(text) };
    const reply = this.#replyTo(`AI ${model}`, call, (verb, target) => verb === "AI" && fitsGlob(target, model));
    if (reply.fail || (reply.status ?? 200) >= 400) throw new Error("Workers AI is unavailable.");
    return reply.json === undefined ? { response: reply.text ?? "" } : reply.json;
  }

  /** The first fitting mock gives its replies in turn, and then repeats the last. */
  #replyTo(label: string, call: SeenCall, fits: (verb: string, target: string) => boolean): Mock["replies"][number] {
    const scope = this.#scope();
    const found = this.#mocks.find(([, { match }]) => {
      const [verb = "", target = "*"] = fillText(match, scope).split(" ");
      return fits(verb, target);
    });
    if (!found) {
      this.unmocked.push(label);
      return { fail: "refuse" };
    }
    const [name, { replies }] = found;
    const earlier = this.callsTo(name);
    this.calls.set(name, [...earlier, call]);
    return fillValue(replies[Math.min(earlier.length, replies.length - 1)] as Json, scope) as Mock["replies"][number];
  }
}
