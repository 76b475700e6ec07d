import type { Blueprint, Route } from "../../domain/blueprint.ts";
import { type Json, parseJson } from "../../domain/json.ts";
import type { RequestSpec, Scenario, Step, StepOf } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { matchRoute } from "../../rules/blueprint/routes.ts";
import { Origins } from "../../rules/probes/origins.ts";
import { mapStrings } from "../../rules/probes/steps.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import { TEMPLATE } from "../../rules/scenario/templates.ts";
import type { Overheard } from "../scenario/state.ts";
import type { Transcript } from "./transcript.ts";

/** A scenario of plain requests, and what was said on the socket that each handshake among them opened, by step. */
export type Flattened = { scenario: Scenario; messages: Map<number, Json[]> };

/** A handshake is a request like any other, whose success is a 101. */
const HANDSHAKE = {
  origin: "{{origin}}",
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": Buffer.alloc(16).toString("base64"),
};

/** What the browser or the kit adds by itself. The actor's jar supplies the cookies. */
const BROWSERS_OWN =
  /^(host|cookie|origin|referer|user-agent|pragma|cache-control|idempotency-key|(proxy-)?connection|(sec|accept|content|if|upgrade)-.*)$/;

async function bodyOf({ headers, bytes }: Overheard, origins: Origins): Promise<Partial<RequestSpec>> {
  const type = headers["content-type"] ?? "text/plain";
  const json = type.includes("json") ? parseJson(Buffer.from(bytes).toString()) : undefined;
  if (json !== undefined) return { json: origins.inValue(json) };
  if (bytes.length === 0) return {};
  const encoded = (content: Uint8Array): Json => ({ $base64: Buffer.from(content).toString("base64") });
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData().catch(() => undefined);
  if (!form) return { raw: encoded(bytes), headers: { "content-type": type } };
  const fields: Record<string, Json[]> = {};
  for (const [name, value] of form) {
    const part =
      typeof value === "string"
        ? origins.inValue(value, name)
        : {
            filename: value.name,
            type: value.type || "application/octet-stream",
            content: encoded(await value.bytes()),
          };
    fields[name] = [...(fields[name] ?? []), part];
  }
  const written = Object.entries(fields).map(([name, values]) => [name, values.length > 1 ? values : values[0]]);
  return { [type.startsWith("multipart/") ? "multipart" : "form"]: Object.fromEntries(written) };
}

async function stepOf(heard: Overheard, route: Route, origins: Origins): Promise<StepOf<"http">> {
  const { method, path, actor, response, messages } = heard;
  const own = Object.entries(heard.headers).filter(([name]) => !BROWSERS_OWN.test(name));
  const { headers, ...body } = await bodyOf(heard, origins);
  return {
    http: `${method} ${origins.inTarget(path, route.path)}`,
    route: route.id,
    as: actor,
    headers: {
      ...Object.fromEntries(own.map(([name, value]) => [name, origins.inWords(value)])),
      ...headers,
      ...(messages && HANDSHAKE),
    },
    ...body,
    expect: { status: response.status },
  };
}

function handshakeOf({ open = "", route = "", as, headers, expect }: StepOf<"ws">): StepOf<"http"> {
  const http = `GET ${open.replace(/^GET /, "")}`;
  return { http, route, as, headers: { ...HANDSHAKE, ...headers }, expect: { status: expect?.status ?? 101 } };
}

/**
 * The same scenario with each page's requests, and each socket's handshake, written out as steps. Every probe can then
 * alter them, repeat them as someone else, and reach them without a browser.
 */
export async function flatten(transcript: Transcript, blueprint: Blueprint): Promise<Flattened> {
  const { scenario, sent, overheard, scope } = transcript;
  const origins = new Origins(scenario, scope);
  const steps: Step[] = [];
  const messages = new Map<number, Json[]>();
  const sockets = new Map<string, Json[]>();
  const savedByPages = new Map<string, string>();
  const respell = (text: string): string => text.replace(TEMPLATE, (whole, name) => savedByPages.get(name) ?? whole);

  for (const [index, written] of scenario.steps.entries()) {
    if (isStep(written, "assert")) continue;
    const step = mapStrings(written, respell);
    if (isStep(step, "ws")) {
      if (step.open !== undefined) {
        const said: Json[] = [];
        sockets.set(step.ws, said);
        messages.set(steps.push(handshakeOf(step)) - 1, said);
      }
      if (step.send !== undefined) sockets.get(step.ws)?.push(step.send);
    } else if (!isStep(step, "browser")) {
      steps.push(step);
      const response = sent.findLast((entry) => entry.index === index)?.response;
      origins.learn(requestsOf(step), response && isStep(step, "http") ? { step, response } : undefined);
      if (isStep(step, "calls")) origins.learn([step]);
    } else {
      steps.push({ settle: true });
      for (const heard of overheard.filter((entry) => entry.step === index + 1)) {
        const route = matchRoute(blueprint, heard.method, heard.path)?.route;
        if (!route) continue;
        const request = await stepOf(heard, route, origins);
        const said = heard.messages?.map((text) => origins.inValue(parseJson(text) ?? text));
        if (said) messages.set(steps.length, said);
        steps.push(request);
        origins.learn([request], { step: request, response: heard.response });
      }
      for (const action of step.browser) {
        const value = "save" in action && scope.variables.get(action.save);
        if (value && "save" in action) savedByPages.set(action.save, origins.inWords(String(value)));
      }
    }
  }
  // Copies, since what a step sends is worked out only once, and `save` may have been added since.
  return { scenario: { ...scenario, steps: structuredClone(steps) }, messages };
}
