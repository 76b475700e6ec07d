import type { OutboundCall, OutboundReply } from "../../cloudflare/sandbox/types.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { Mocks } from "../../proof/scenario/mocks.ts";
import { type Scope, TemplateError } from "../../rules/scenario/templates.ts";

const REAL_CALL_MS = 30_000;
/** They describe one connection, or bytes that `fetch` has already decoded. */
const WIRE_HEADERS = /^(host|connection|keep-alive|transfer-encoding|content-length|(accept|content)-encoding|cf-.*)$/;

/** Asks each of the scenarios' mocks in turn, the seed's first, for a reply that is not a failure. */
export function askMocks<Reply>(
  scenarios: readonly Scenario[],
  scope: Scope,
  ask: (mocks: Mocks) => Reply,
): Reply | undefined {
  const seedFirst = scenarios.toSorted((a, b) => Number(b.kind === "seed") - Number(a.kind === "seed"));
  for (const { match, replies } of seedFirst.flatMap(({ mocks = {} }) => Object.values(mocks))) {
    const reply = replies.find(({ fail, status = 200 }) => !fail && status < 300);
    if (!reply) continue;
    const mocks = new Mocks({ only: { match, replies: [reply] } }, () => scope);
    try {
      const answer = ask(mocks);
      if (mocks.unmocked.length === 0) return answer;
    } catch (error) {
      // This mock is for another call, or needs a value that only its own scenario has.
      if (mocks.unmocked.length === 0 && !(error instanceof TemplateError)) throw error;
    }
  }
  return undefined;
}

export const allowsHost = (outbound: readonly string[], host: string): boolean =>
  outbound.includes("*") || outbound.includes(host);

/** The hosts that get real calls: those asked for or, with none, all that the blueprint names. `*` names none. */
export function realHosts(asked: readonly string[], outbound: readonly string[]): string[] {
  const hosts = asked.length > 0 ? asked.map((host) => host.toLowerCase()) : outbound.filter((host) => host !== "*");
  const stranger = hosts.find((host) => !allowsHost(outbound, host) || URL.parse(`https://${host}`)?.hostname !== host);
  if (hosts.length > 0 && stranger === undefined) return hosts;
  const named = outbound.length > 0 ? `Its blueprint has: ${outbound.join(", ")}.` : "It calls no other server.";
  throw new FactoryError("input", {
    code: "invalid_input",
    message: `${stranger === undefined ? "This app names no host" : `${stranger} is not a host of this app`}. ${named}`,
    hint: "Leave out --real-calls, or give it hosts that the blueprint allows, with no scheme, port or path.",
  });
}

/** A redirect goes back to the app, so that the call which follows it is checked like any other. */
export async function callForReal({ method, url, headers, body }: OutboundCall): Promise<OutboundReply> {
  const passed = (all: Iterable<[string, string]>) =>
    Object.fromEntries([...all].filter(([name]) => !WIRE_HEADERS.test(name)));
  try {
    const response = await fetch(url, {
      method,
      headers: passed(Object.entries(headers)),
      body: body.length > 0 ? Buffer.from(body) : undefined,
      redirect: "manual",
      signal: AbortSignal.timeout(REAL_CALL_MS),
    });
    return {
      status: response.status,
      headers: passed(response.headers),
      body: Buffer.from(await response.arrayBuffer()),
    };
  } catch {
    return { fail: "refuse" };
  }
}
