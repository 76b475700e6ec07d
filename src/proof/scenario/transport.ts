import { isUtf8 } from "node:buffer";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { parseJson } from "../../domain/json.ts";
import { ScenarioFailed } from "./failure.ts";
import { stretch } from "./patience.ts";
import { encodeBody, type FullResponse, type ResolvedRequest } from "./request.ts";

export type Socket = { messages: string[]; isOpen(): boolean; send(text: string): void; drop(): void };

/** How a playback reaches an app: over the network, or in this process for a stand-in. */
export interface Transport {
  send(origin: string, request: ResolvedRequest, signal: AbortSignal): Promise<FullResponse>;
  /** Gives the open socket, or the status with which the app refused it. */
  connect(url: string, headers: Record<string, string>): Promise<Socket | number>;
  pause(ms: number): Promise<void>;
}

const MAX_RESPONSE_BYTES = 200 * 1024 * 1024;
/** Ends a WebSocket normally, for a handshake that was sent only to see whether it succeeds. */
const CLOSE_FRAME = Buffer.from([0x88, 0x82, 0, 0, 0, 0, 0x03, 0xe8]);

export function toResponse(
  status: number,
  headers: Record<string, string>,
  bytes: Buffer,
  setCookies: string[],
): FullResponse {
  const text = bytes.toString();
  return { status, headers, setCookies, bytes, text, json: parseJson(text) };
}

/** Node reads and writes headers as Latin-1, where Workers use UTF-8. */
function decodeHeader(value: string): string {
  const bytes = Buffer.from(value, "latin1");
  return isUtf8(bytes) ? bytes.toString() : value;
}

const encodeHeaders = (headers: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, Buffer.from(value).toString("latin1")]));

const noAnswer = (cause: Error): ScenarioFailed =>
  new ScenarioFailed({ code: "no_answer", summary: `The connection failed: ${cause.message}.` });

async function readResponse(message: http.IncomingMessage): Promise<FullResponse> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES) throw new Error("the answer is larger than 200 MB");
    chunks.push(chunk);
  }
  const headers = Object.entries(message.headersDistinct).map(([name, all = []]) => [
    name,
    decodeHeader(all.join(", ")),
  ]);
  const cookies = message.headers["set-cookie"] ?? [];
  return toResponse(message.statusCode ?? 0, Object.fromEntries(headers), Buffer.concat(chunks), cookies);
}

// Not fetch: it adds headers, and loses an answer that comes before a large body has been sent.
function send(origin: string, request: ResolvedRequest, signal: AbortSignal, agent?: false): Promise<FullResponse> {
  const body = encodeBody(request.body);
  const url = new URL(origin + request.path);
  const length = request.method === "GET" && body.length === 0 ? {} : { "content-length": String(body.length) };
  const headers = { accept: "*/*", "user-agent": "workerwright", ...encodeHeaders(request.headers), ...length };
  return new Promise<FullResponse>((resolve, reject) => {
    const client = url.protocol === "https:" ? https : http;
    const outgoing = client.request(url, { method: request.method, headers, agent, signal });
    let isAnswered = false;
    outgoing.on("response", (message) => {
      isAnswered = true;
      readResponse(message)
        .then(resolve, reject)
        .finally(() => outgoing.destroy());
    });
    outgoing.on("upgrade", (message, socket) => {
      isAnswered = true;
      socket
        .on("error", () => {})
        .resume()
        .end(CLOSE_FRAME);
      resolve(toResponse(101, {}, Buffer.alloc(0), message.headers["set-cookie"] ?? []));
    });
    outgoing.on("error", (error) => isAnswered || reject(error));
    outgoing.on("close", () => isAnswered || reject(new Error("it closed without an answer")));
    outgoing.end(body);
  }).catch((error: Error) => Promise.reject(noAnswer(error)));
}

function connect(url: string, headers: Record<string, string>): Promise<Socket | number> {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url.replace(/^http/, "ws"), { headers: encodeHeaders(headers) });
    const messages: string[] = [];
    socket.on("message", (data) => messages.push(String(data)));
    socket.on("error", (error) => reject(noAnswer(error)));
    socket.on("unexpected-response", (_, response) => {
      resolve(response.statusCode ?? 0);
      socket.terminate();
    });
    socket.on("open", () =>
      resolve({
        messages,
        isOpen: () => socket.readyState === WebSocket.OPEN,
        send: (text) => socket.send(text),
        drop: () => socket.terminate(),
      }),
    );
  });
}

/** Through Node's default agent, which is the one that uses the user's proxy. */
export const liveTransport: Transport = { send, connect, pause: (ms) => sleep(stretch(ms)) };

/** For an app on this machine: a connection of its own for each request, and never a proxy. */
export const networkTransport: Transport = {
  ...liveTransport,
  send: (origin, request, signal) => send(origin, request, signal, false),
};
