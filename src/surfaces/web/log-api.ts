import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import type { RunEvent } from "../../domain/events.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { OperationContext } from "../../operations/define.ts";
import { eventMatcher, pageOfEvents } from "../../operations/runs/event-stream.ts";
import { recordFor } from "../../operations/runs/records.ts";
import { operations } from "../../operations/table.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { summarise } from "../cli/render/events.ts";
import { passagesOf, textsOf } from "./event-texts.ts";
import { type Handler, handler } from "./guarded-server.ts";

const AROUND_A_HIT = 60;
const LONGEST_PASSAGE = 200_000;

type Hit = { name: string; before: string; words: string; after: string };

/** Where the words are in the texts that an event names, such as its prompt. */
function hitIn(record: RunRecord, event: RunEvent, words: RegExp): Hit | undefined {
  for (const named of textsOf(event)) {
    for (const { text } of readablePassages(record, named)) {
      const found = words.exec(text);
      if (!found) continue;
      const [start, end] = [found.index, found.index + found[0].length];
      const before = text.slice(Math.max(0, start - AROUND_A_HIT), start);
      return { name: named.name, before, words: found[0], after: text.slice(end, end + AROUND_A_HIT) };
    }
  }
  return undefined;
}

/** One lost text must not hide the rest of a log from a search. The check of the chain reports it. */
function readablePassages(...wanted: Parameters<typeof passagesOf>): ReturnType<typeof passagesOf> {
  try {
    return passagesOf(...wanted);
  } catch (error) {
    if (error instanceof FactoryError) return [];
    throw error;
  }
}

/** The log as its page shows it. A search also reads each event's summary and the texts that it names. */
export const logHandlers = (context: OperationContext): Record<string, Handler> => ({
  run_events: handler(operations.run_events.input, ({ runId, type, task, search = "", ...paging }) => {
    const record = recordFor(context, runId);
    const [isOfKind, holdsWords] = [eventMatcher({ type, task }), eventMatcher({ search })];
    const words = new RegExp(search.trim().split(/\s+/).map(escapeRegExp).join("\\s+"), "i");
    const hits = new Map<RunEvent, Hit | undefined>();
    const isFound = (event: RunEvent): boolean =>
      holdsWords(event) ||
      words.test(summarise(event)) ||
      hits.set(event, hitIn(record, event, words)).get(event) !== undefined;
    const { items, nextCursor } = pageOfEvents(record.events, (event) => isOfKind(event) && isFound(event), paging);
    const shown = (event: RunEvent) => ({
      event,
      summary: summarise(event),
      texts: textsOf(event),
      hit: hits.get(event),
    });
    return { items: items.map(shown), nextCursor };
  }),

  event_text: handler(z.object({ runId: z.string(), name: z.string(), blob: z.string() }), ({ runId, ...named }) => ({
    passages: passagesOf(recordFor(context, runId), named).map(({ title, text }) => ({
      title,
      text: clip(text, LONGEST_PASSAGE),
    })),
  })),
});
