import type { Mastra } from "@mastra/core/mastra";
import {
  buildCreateSpanRecord,
  InMemoryDB,
  InMemoryStore,
  MastraCompositeStore,
  ObservabilityInMemory,
  type TraceQueryResponse,
  type TrustedTraceQueryPlan,
} from "@mastra/core/storage";
import { messageOf } from "../../domain/errors.ts";
import { isObject } from "../../domain/json.ts";
import type { Settings } from "../../domain/settings.ts";
import { listRunIds, readRun } from "../../store/runs/runs.ts";
import { spansOf } from "./from-log.ts";

const MOST_RUNS = 20;

/** Studio lists traces with a query that only Mastra's analytical databases answer. Here it is a list by time. */
class RunTraces extends ObservabilityInMemory {
  override getFeatures() {
    // The parent's type lists its own features as a fixed tuple.
    return [...super.getFeatures(), "trace-query"] as never;
  }

  override async queryTraces({ timeRange, where }: TrustedTraceQueryPlan): Promise<TraceQueryResponse> {
    if (where) throw new Error("Workerwright's runs can be filtered only by time.");
    const { spans } = await this.listTraces({
      filters: { startedAt: { start: new Date(timeRange.from), end: new Date(timeRange.to) } },
      pagination: { page: 0, perPage: MOST_RUNS },
    });
    const traces = spans.map(({ traceId, spanId, name, startedAt, endedAt, runId, output, error }) => ({
      traceId,
      rootSpanId: spanId,
      name,
      entityId: name,
      entityName: name,
      entityType: "workflow_run",
      createdAt: startedAt.toISOString(),
      startedAt: startedAt.toISOString(),
      endedAt: (endedAt ?? startedAt).toISOString(),
      status: error ? ("error" as const) : ("success" as const),
      inputPreview: runId ?? null,
      outputPreview: isObject(output) ? String(output.status) : null,
      errorPreview: isObject(error) ? String(error.message) : null,
      parentSpanId: null,
      metadata: null,
      threadId: null,
      resourceId: null,
      environment: null,
    }));
    return { traces, page: { next: null } };
  }
}

/** Gives Mastra a store in memory that holds the latest runs as traces. Their logs are only read. */
export async function showRuns(mastra: Mastra, settings: Settings): Promise<void> {
  const observability = new RunTraces({ db: new InMemoryDB() });
  mastra.setStorage(new MastraCompositeStore({ id: "runs", default: new InMemoryStore(), domains: { observability } }));
  for (const id of listRunIds(settings).slice(0, MOST_RUNS)) {
    try {
      await observability.batchCreateSpans({ records: spansOf(readRun(settings, id)).map(buildCreateSpanRecord) });
    } catch (error) {
      process.emitWarning(`Run ${id} is left out: ${messageOf(error)}`, "WorkerwrightTraces");
    }
  }
}
