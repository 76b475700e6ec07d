import type { Json } from "../../domain/json.ts";
import { MALFORMED_JSON, oddValues, showsInternals } from "../../rules/probes/values.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { asText, fillValue } from "../../rules/scenario/templates.ts";
import { withDeadline } from "../scenario/patience.ts";
import type { Playback } from "../scenario/playback.ts";
import { encodeBody, type ResolvedRequest } from "../scenario/request.ts";
import { networkTransport, type Socket } from "../scenario/transport.ts";
import {
  type Breach,
  NO_START,
  type Outcome,
  type Probe,
  type ProbedApp,
  type ProbeKind,
  replay,
  startsOf,
} from "./probe.ts";
import { bodyNodes, withBodySlot } from "./slots.ts";
import type { Sent } from "./transcript.ts";

const OPENS_WITHIN_MS = 20_000;
/** A message has no answer to wait for. */
const DELIVERY_MS = 15;
const ODD_MESSAGES = [...MALFORMED_JSON, "{}", "7", '{"type":"constructor"}'];

/** The message with each of its values left out, or replaced by an odd one. */
function variantsOf(handshake: ResolvedRequest, value: Json): string[] {
  const carrier: ResolvedRequest = { ...handshake, body: { kind: "json", value } };
  return bodyNodes(carrier, undefined).flatMap((node) =>
    [undefined, ...oddValues(node.field, false)].map((odd) =>
      Buffer.from(encodeBody(withBodySlot(carrier, node, odd).body)).toString(),
    ),
  );
}

/** A socket on which the scenario's own messages have been sent, as one of them may be what signs it in. */
async function connect({ world }: Playback, { path, headers }: ResolvedRequest, said: readonly Json[]) {
  const own = Object.entries(headers).filter(
    ([name]) => !/^(connection|upgrade|sec-websocket-(key|version))$/.test(name),
  );
  const opening = networkTransport.connect(world.url + path, Object.fromEntries(own));
  const socket = await withDeadline(`Opening ${path}`, OPENS_WITHIN_MS, opening);
  if (typeof socket === "number") return undefined;
  for (const message of said) socket.send(asText(message));
  return socket;
}

async function harmOf({ world }: Playback, socket: Socket, text: string): Promise<Breach | undefined> {
  socket.send(text);
  await networkTransport.pause(DELIVERY_MS);
  await world.settle();
  const thrown = (await world.logs()).find(({ level }) => level === "uncaught" || level === "limit");
  const actual = thrown ? `The Worker threw: ${thrown.text}` : socket.messages.find(showsInternals);
  const expected = "the message ignored or refused, with no exception and no internals shown";
  return actual ? { change: `the message ${clip(text, 120) || '""'}`, expected, actual } : undefined;
}

function sendOddMessages(underTest: ProbedApp, start: Sent, written: readonly Json[]): Promise<Outcome> {
  return replay(underTest, start, async (playback, handshake) => {
    const said = written.map((message) => fillValue(message, playback.scope()));
    const texts = new Set([...ODD_MESSAGES, ...said.flatMap((message) => variantsOf(handshake, message))]);
    let socket: Socket | undefined;
    try {
      for (const text of texts) {
        // The app may close a socket that talks nonsense.
        if (!socket?.isOpen()) socket = await connect(playback, handshake, said);
        if (!socket) return { notRun: "its socket could not be opened again" };
        const breach = await harmOf(playback, socket, text);
        if (breach) return { breaches: [breach], held: "" };
      }
    } finally {
      socket?.drop();
    }
    return { breaches: [], held: `It coped with ${texts.size} odd messages.` };
  });
}

export const message: ProbeKind = {
  name: "message",
  rule: "No message on a WebSocket makes the Worker throw.",
  remedy: "Parse a message inside try, check each field's type before use, and ignore or refuse the rest.",
  derive: (context) =>
    context.routes
      .filter(({ statuses }) => statuses.includes(101))
      .map((route): Probe => {
        const saidAfter = ({ scenario, index }: Sent): Json[] =>
          context.transcripts.find((transcript) => transcript.scenario === scenario)?.messages?.get(index) ?? [];
        const [start] = startsOf(context, route)
          .filter(({ response }) => response.status === 101)
          .sort((a, b) => saidAfter(b).length - saidAfter(a).length);
        const run = start ? (underTest: ProbedApp) => sendOddMessages(underTest, start, saidAfter(start)) : NO_START;
        return { subject: route.id, route: route.id, run };
      }),
};
