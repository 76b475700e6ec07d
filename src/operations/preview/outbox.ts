import type { OutboundCall, OutboundReply, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Scope } from "../../rules/scenario/templates.ts";
import { allowsHost, askMocks, callForReal } from "./answers.ts";
import { linksIn, type Mail, readMail } from "./mail.ts";

/** `blank` is an empty 200, for a call that the blueprint allows and no mock fits. */
type AnsweredBy = "mock" | "blank" | "real" | "nobody";

export type SentCall = {
  /** The method and the address. */
  request: string;
  headers: Record<string, string>;
  body: string;
  mail?: Mail;
  links: string[];
  answeredBy: AnsweredBy;
  status?: number;
  answer: string;
};

type Surroundings = {
  spec: AppSpec | undefined;
  realHosts: readonly string[];
  scope(): Scope;
  conceal(text: string): string;
  record(call: SentCall): void;
};

const MOST_KEPT = 20_000;
const BLANK = { status: 200, headers: { "content-type": "application/json" }, body: "{}" };

/** Answers what a previewed app sends out, and records each call. */
export function outboxFor({ spec, realHosts, scope, conceal, record }: Surroundings): Partial<WorldOptions> {
  const scenarios = spec?.scenarios ?? [];
  const shown = (body: string | Uint8Array = ""): string => conceal(Buffer.from(body).toString());

  async function answer(call: OutboundCall): Promise<[AnsweredBy, OutboundReply]> {
    const { hostname } = new URL(call.url);
    const isAllowed = allowsHost(spec?.blueprint.outbound ?? [], hostname);
    if (isAllowed && realHosts.includes(hostname)) return ["real", await callForReal(call)];
    const mocked = askMocks(scenarios, scope(), (mocks) => mocks.outbound(call));
    if (mocked) return ["mock", mocked];
    return isAllowed ? ["blank", BLANK] : ["nobody", { fail: "refuse" }];
  }

  return {
    async outbound(call) {
      const [answeredBy, reply] = await answer(call);
      const body = shown(call.body);
      const mail = await readMail(call.headers["content-type"] ?? "", body);
      record({
        request: conceal(`${call.method} ${call.url}`),
        headers: Object.fromEntries(Object.entries(call.headers).map(([name, value]) => [name, conceal(value)])),
        body: clip(body, MOST_KEPT),
        mail: mail && { ...mail, text: clip(mail.text, MOST_KEPT) },
        links: linksIn((mail?.text ?? body).slice(0, MOST_KEPT)),
        answeredBy,
        ...("fail" in reply ? { answer: "" } : { status: reply.status, answer: clip(shown(reply.body), MOST_KEPT) }),
      });
      return reply;
    },
    ai(model, input) {
      const mocked = askMocks(scenarios, scope(), (mocks) => mocks.ai(model, input));
      record({
        request: `AI ${model}`,
        headers: {},
        body: clip(shown(JSON.stringify(input)), MOST_KEPT),
        links: [],
        ...(mocked === undefined ? { answeredBy: "nobody" } : { answeredBy: "mock", status: 200 }),
        answer: clip(shown(JSON.stringify(mocked)), MOST_KEPT),
      });
      if (mocked === undefined) throw new Error("Workers AI has no local mode, and no scenario mocks this model.");
      return mocked;
    },
  };
}
