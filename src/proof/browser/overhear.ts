import type { IncomingMessage } from "node:http";
import type { WebSocket } from "playwright-core";
import type { Overheard, ScenarioState } from "../scenario/state.ts";
import { toResponse } from "../scenario/transport.ts";

/** A larger request is not worth making again, and a larger answer holds no id. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** Listens beside whoever else reads the stream. Undefined when it is too large. */
function bytesOf(message: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  message.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_KEPT_BYTES) chunks.push(chunk);
  });
  return new Promise((resolve) =>
    message.on("end", () => resolve(size <= MAX_KEPT_BYTES ? Buffer.concat(chunks) : undefined)),
  );
}

const headersOf = ({ headers }: IncomingMessage): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));

const placeOf = (
  state: ScenarioState,
  actor: string,
  url: string,
): Pick<Overheard, "step" | "action" | "actor" | "path"> => {
  const { pathname, search } = new URL(url);
  return { step: state.position + 1, action: state.action, actor, path: pathname + search };
};

/** Keeps a page's request for the probes. It is read on the wire, since the browser forgets an answer when it navigates. */
export function overhearRequest(state: ScenarioState, actor: string, request: IncomingMessage) {
  const place = placeOf(state, actor, request.url ?? "");
  const sending = bytesOf(request);
  return async (answer: IncomingMessage): Promise<void> => {
    const [bytes, answered = Buffer.alloc(0)] = await Promise.all([sending, bytesOf(answer)]);
    const response = toResponse(
      answer.statusCode ?? 0,
      headersOf(answer),
      answered,
      answer.headers["set-cookie"] ?? [],
    );
    if (bytes)
      state.overheard.push({ ...place, method: request.method ?? "", headers: headersOf(request), bytes, response });
  };
}

/** Keeps a page's socket and what it says there. One that fails is left out. */
export function overhearSocket(state: ScenarioState, actor: string, socket: WebSocket): void {
  const [bytes, messages]: [Buffer, string[]] = [Buffer.alloc(0), []];
  const response = toResponse(101, {}, bytes, []);
  const heard = { ...placeOf(state, actor, socket.url()), method: "GET", headers: {}, bytes, response, messages };
  state.overheard.push(heard);
  socket.on("framesent", ({ payload }) => typeof payload === "string" && messages.push(payload));
  socket.on(
    "socketerror",
    () => state.overheard.includes(heard) && state.overheard.splice(state.overheard.indexOf(heard), 1),
  );
}
