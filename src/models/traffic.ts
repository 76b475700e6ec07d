import { hash } from "node:crypto";
import type { RunRecord } from "../domain/journal.ts";
import { type Answer, ROLES, type Role, type Turn } from "../domain/turn.ts";
import { partsOf } from "./prompt-parts.ts";
import { answerText } from "./turn-text.ts";

/** In characters. `cacheable` is the part of `read` that a provider's prompt cache would hold. */
export type Traffic = { turns: number; read: number; written: number; cacheable: number };

/** Providers cache no prefix of under 1,024 tokens. */
const SHORTEST_CACHED = 4_096;

/** In the order in which a provider reads them. */
const piecesOf = ({ tools, instructions, messages }: Turn): string[] => [
  JSON.stringify(tools),
  ...partsOf(instructions),
  ...messages.flatMap((message) => (message.role === "assistant" ? answerText(message) : partsOf(message.text))),
];

/** Each of a turn's prefixes that ends with a whole section, shortest first. */
function prefixesOf(model: string, turn: Turn): { digest: string; length: number }[] {
  let [digest, length] = [model, 0];
  return piecesOf(turn).map((piece) => {
    digest = hash("sha256", digest + piece.trimEnd());
    length += piece.length;
    return { digest, length };
  });
}

/** What each role read and wrote. A prefix is cacheable once the same model has answered a turn that began with it. */
export function trafficByRole(record: RunRecord): (Traffic & { role: Role })[] {
  const roles = ROLES.map((role) => ({ role, turns: 0, read: 0, written: 0, cacheable: 0 }));
  const cached = new Set<string>();
  const asked = new Map<string, { digests: string[]; read: number; cacheable: number }>();
  for (const event of record.events) {
    if (event.type === "turn.asked") {
      const prefixes = prefixesOf(event.model, record.json<Turn>(event.turn));
      const hit = prefixes.findLast(({ digest, length }) => length >= SHORTEST_CACHED && cached.has(digest));
      asked.set(event.key, {
        digests: prefixes.map(({ digest }) => digest),
        read: event.chars,
        cacheable: hit?.length ?? 0,
      });
    }
    if (event.type !== "turn.answered") continue;
    const turn = asked.get(event.key);
    const total = roles.find(({ role }) => role === event.role);
    if (!turn || !total) continue;
    for (const digest of turn.digests) cached.add(digest);
    total.turns += 1;
    total.read += turn.read;
    total.cacheable += turn.cacheable;
    total.written += answerText(record.json<Answer>(event.answer)).length;
  }
  return roles.filter(({ turns }) => turns > 0);
}
