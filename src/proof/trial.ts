import type { LoadedApp, World } from "../cloudflare/sandbox/types.ts";
import { messageOf } from "../domain/errors.ts";
import { describeFindings } from "../domain/finding.ts";
import { clip } from "../rules/scenario/matchers.ts";
import { logSection, startFinding } from "./report.ts";
import { testSecrets } from "./scenario/secrets.ts";
import type { ProofTools } from "./tools.ts";
import type { Subject, Trial, TrialRequest } from "./types.ts";

const DEADLINE_MS = 20_000;
const MAX_BODY = 4000;
const MAX_ROWS = 50;
const SECRET_TEMPLATE = /\{\{\s*secret\.(\w+)\s*\}\}/g;
const DULL_HEADERS = /^(date|connection|keep-alive|transfer-encoding|content-(length|encoding)|mf-.*)$/;

/** An app that does not start still gives a trial, whose every answer says why. */
export async function openTrial({ sandbox }: ProofTools, { dir, spec, seed }: Subject): Promise<Trial> {
  const secrets = testSecrets(spec.blueprint, seed);
  let app: LoadedApp | undefined;
  let world: World;
  try {
    app = await sandbox.load(dir);
    world = await app.open({ secrets });
  } catch (error) {
    await app?.close();
    const text = `The app does not start.\n${describeFindings([startFinding(error)])}`;
    return { request: async () => text, query: async () => text, close: async () => {} };
  }
  let linesShown = 0;
  return {
    async request(request) {
      const answer = await send(world, request, secrets);
      const lines = (await world.logs()).slice(linesShown);
      linesShown += lines.length;
      return [answer, ...logSection(lines.map(({ level, text }) => `[${level}] ${text}`))].join("\n");
    },
    async query(sql) {
      try {
        const rows = await world.query(sql);
        const shown = rows.slice(0, MAX_ROWS).map((row) => JSON.stringify(row));
        return clip([`${rows.length} row(s)`, ...shown].join("\n"), MAX_BODY);
      } catch (error) {
        return `The query failed: ${messageOf(error)}`;
      }
    },
    async close() {
      await world.close();
      await app.close();
    },
  };
}

async function send(world: World, trial: TrialRequest, secrets: Record<string, string>): Promise<string> {
  const fill = (text: string): string =>
    text.replace(SECRET_TEMPLATE, (_, name: string) => {
      if (!Object.hasOwn(secrets, name)) {
        throw new Error(`There is no secret ${name}. The blueprint has: ${Object.keys(secrets).join(", ") || "none"}.`);
      }
      return secrets[name] ?? "";
    });
  let request: Request;
  try {
    // Anything else could name another host.
    if (!trial.path.startsWith("/")) throw new Error("The path must start with /.");
    const headers = new Headers(Object.entries(trial.headers ?? {}).map(([name, value]) => [name, fill(value)]));
    const body = trial.body ? fill(trial.body) : undefined;
    if (body && /^\s*[[{]/.test(body) && !headers.has("content-type")) headers.set("content-type", "application/json");
    const method = trial.method.toUpperCase();
    request = new Request(new URL(world.url).origin + fill(trial.path), { method, headers, body, redirect: "manual" });
  } catch (error) {
    return `The request was not sent. ${messageOf(error)}`;
  }
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  try {
    const response = await fetch(request, { signal: deadline });
    const headers = [...response.headers].filter(([name]) => !DULL_HEADERS.test(name));
    const body = clip(await response.text(), MAX_BODY);
    await world.settle();
    return [`${response.status}`, ...headers.map(([name, value]) => `${name}: ${value}`), "", body].join("\n");
  } catch (error) {
    if (!deadline.aborted) return `The request failed: ${messageOf(error)}`;
    await world.abandon();
    return `No answer came within ${DEADLINE_MS / 1000} s. Look for an endless loop, or a promise that never settles.`;
  }
}
