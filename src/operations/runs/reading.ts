import { z } from "zod";
import { faultOf } from "../../domain/errors.ts";
import { describeSource } from "../../models/spec.ts";
import { appOfRun } from "../../store/runs/ids.ts";
import { followRun, listRunIds, liveStatus, verifyLog } from "../../store/runs/runs.ts";
import { defineOperation } from "../define.ts";
import { badCursor, faultSchema, latestRunInput, pageInput, pageOf, waitInput } from "../schemas.ts";
import { planView, planViewSchema } from "../views/plan-view.ts";
import { reportSchema, runReport } from "../views/report.ts";
import { type RunView, runView, runViewSchema } from "../views/run-view.ts";
import { eventMatcher, pageOfEvents } from "./event-stream.ts";
import { poll } from "./polling.ts";
import { recordFor } from "./records.ts";

const reads = { caller: "anyone", readOnly: true, destructive: false } as const;
const oneRun = z.object({ runId: latestRunInput });

export const readingOperations = {
  run_list: defineOperation({
    description:
      "USE WHEN you need to find a run. The newest comes first. DO NOT USE WHEN you have its id: use run_status.",
    input: z.object({ appName: z.string().min(1).optional().describe("Only the runs of this app"), ...pageInput }),
    output: pageOf(runViewSchema).extend({ unreadable: z.array(z.object({ id: z.string(), error: faultSchema })) }),
    ...reads,
    run({ appName, limit, cursor }, context) {
      const { settings } = context;
      const ids = listRunIds(settings).filter((id) => !appName || appOfRun(settings, id) === appName);
      if (cursor && !ids.includes(cursor)) throw badCursor(cursor);
      const start = cursor ? ids.indexOf(cursor) + 1 : 0;
      const page = ids.slice(start, start + limit);
      const items: RunView[] = [];
      const unreadable = [];
      for (const id of page) {
        try {
          items.push(runView(recordFor(context, id), settings));
        } catch (error) {
          unreadable.push({ id, error: faultOf(error) });
        }
      }
      return { items, unreadable, nextCursor: start + limit < ids.length ? (page.at(-1) ?? null) : null };
    },
  }),

  run_status: defineOperation({
    description:
      "USE WHEN you need a run's stage, its spend, or why it stopped and what to do next. " +
      "DO NOT USE WHEN you are waiting for it to stop: use run_wait.",
    input: oneRun,
    output: runViewSchema,
    ...reads,
    run: ({ runId }, context) => runView(recordFor(context, runId), context.settings),
  }),

  run_wait: defineOperation({
    description:
      "USE WHEN a run is going and you want to know when it stops or needs a relay turn answered. After a timeout, " +
      "call it again. DO NOT USE WHEN you answer the run's turns: use turn_next, which also waits.",
    input: z.object({
      runId: latestRunInput,
      waitSeconds: waitInput,
      afterSeq: z.number().int().min(0).optional().describe("Also return once there is an event later than this"),
    }),
    output: z.object({ run: runViewSchema, reason: z.enum(["stopped", "turn", "progress", "timeout"]) }),
    ...reads,
    async run({ runId, waitSeconds, afterSeq = Number.POSITIVE_INFINITY }, { settings, signal }) {
      const { record, refresh } = followRun(settings, runId);
      const news = (): "stopped" | "turn" | "progress" | undefined => {
        refresh();
        if (liveStatus(record) !== "running") return "stopped";
        if ([...record.run.openTurns.values()].some(({ model }) => describeSource(model) === "relay")) return "turn";
        return (record.events.at(-1)?.seq ?? 0) > afterSeq ? "progress" : undefined;
      };
      const reason = (await poll(news, waitSeconds * 1000, signal)) ?? ("timeout" as const);
      refresh();
      return { run: runView(record, settings), reason };
    },
  }),

  run_plan: defineOperation({
    description:
      "USE WHEN you want a run's requirements, assumptions and tasks before more is spent. " +
      "DO NOT USE WHEN you want to know what is proven: use run_report.",
    input: oneRun,
    output: z.object({ plan: planViewSchema.nullable() }),
    ...reads,
    run: ({ runId }, context) => ({ plan: planView(recordFor(context, runId)) }),
  }),

  run_report: defineOperation({
    description:
      "USE WHEN you need each requirement with its sentences, its proof and its state, and how the work went. " +
      "DO NOT USE WHEN the counts are enough: use run_status.",
    input: oneRun.extend({ diffs: z.boolean().default(false).describe("Include the text of each task's diff") }),
    output: reportSchema,
    ...reads,
    run: ({ runId, diffs }, context) => runReport(recordFor(context, runId), context.settings, { diffs }),
  }),

  run_events: defineOperation({
    description:
      "USE WHEN you need to see exactly what happened in a run, event by event. " +
      "DO NOT USE WHEN you want the outcome: use run_report.",
    input: oneRun.extend({
      type: z.string().optional().describe("A type, like action.refused, or a family, like turn"),
      task: z.string().optional(),
      search: z.string().optional().describe("Text anywhere in the event, in either case"),
      order: z.enum(["oldest", "newest"]).default("oldest").describe("Which events come first"),
      ...pageInput,
    }),
    output: pageOf(z.looseObject({ seq: z.number(), at: z.string(), type: z.string() })),
    ...reads,
    run({ runId, order, limit, cursor, ...filter }, context) {
      return pageOfEvents(recordFor(context, runId).events, eventMatcher(filter), { order, limit, cursor });
    },
  }),

  run_blob: defineOperation({
    description:
      "USE WHEN an event or a report names a blob by its hash, such as a diff, a prompt or a proof, and you need " +
      "its text. DO NOT USE WHEN you want the events themselves: use run_events.",
    input: oneRun.extend({
      blob: z.string().regex(/^[0-9a-f]{64}$/, "give a blob's whole hash"),
      offset: z.number().int().min(0).default(0),
      length: z.number().int().min(1).max(100_000).default(20_000),
    }),
    output: z.object({ text: z.string(), total: z.number(), nextOffset: z.number().nullable() }),
    ...reads,
    run({ runId, blob, offset, length }, context) {
      const text = recordFor(context, runId).text(blob);
      const end = offset + length;
      return { text: text.slice(offset, end), total: text.length, nextOffset: end < text.length ? end : null };
    },
  }),

  log_verify: defineOperation({
    description:
      "USE WHEN you need to know that a run's log has been neither edited nor damaged. " +
      "DO NOT USE WHEN you want to prove the app: use app_verify.",
    input: oneRun,
    output: z.object({
      run: z.string(),
      ok: z.boolean(),
      events: z.number(),
      blobs: z.number(),
      tornBytes: z.number().describe("An unfinished last line, which the next resume drops"),
      problems: z.array(z.object({ code: z.string(), message: z.string(), line: z.number().optional() })),
    }),
    ...reads,
    run: ({ runId }, { settings }) => verifyLog(settings, runId),
  }),
};
