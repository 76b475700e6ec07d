import { unescape as percentDecoded } from "node:querystring";
import { type AnyExportedSpan, SpanType, type TracingEvent, TracingEventType } from "@mastra/core/observability";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { type Redactor, redactedJson, redactorFor } from "../../store/log/redact.ts";

const LONGEST_TEXT = 4_000;
/** A turn's span holds its conversation, and a gRPC collector takes 4 MB at a time. */
const SPANS_IN_A_BATCH = 32;

const settingsSchema = z.object({
  OTEL_EXPORTER_OTLP_ENDPOINT: z.url({ protocol: /^https?$/, error: "must be an http:// or https:// address" }),
  OTEL_EXPORTER_OTLP_PROTOCOL: z
    .enum(["http/protobuf", "http/json", "grpc"], "must be http/protobuf, http/json or grpc")
    .default("http/protobuf"),
  OTEL_EXPORTER_OTLP_TIMEOUT: z.coerce.number("must be in milliseconds").positive("must be above 0").default(5_000),
  OTEL_EXPORTER_OTLP_HEADERS: z.string().default(""),
  OTEL_SERVICE_NAME: z.string().default("workerwright"),
});

/** Traces are an extra, so whatever goes wrong with them is a warning on stderr and never a run's fault. */
const warn = (message: string): void => process.emitWarning(message, "WorkerwrightTraces");

/** Mastra's observability for one run, sending to the collector that the settings name. */
export function otlpObservability(settings: Settings, { id, run }: RunRecord): Observability | undefined {
  const { data: otel, error } = settingsSchema.safeParse(settings.env);
  if (!otel) {
    warn(`No traces are sent: ${error.issues.map(({ path, message }) => `${path.join()} ${message}`).join("; ")}.`);
    return undefined;
  }
  const { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: protocol } = otel;
  const traces = protocol === "grpc" ? endpoint : `${endpoint.replace(/\/+$/, "")}/v1/traces`;
  const exporter = new RunExporter(redactorFor(settings, run.started.appDir), {
    provider: { custom: { endpoints: { traces }, protocol, headers: headersIn(otel.OTEL_EXPORTER_OTLP_HEADERS) } },
    signals: { logs: false },
    timeout: otel.OTEL_EXPORTER_OTLP_TIMEOUT,
    resourceAttributes: { "workerwright.run": id, "workerwright.app": run.started.app },
  });
  return new Observability({
    configs: {
      otlp: {
        serviceName: otel.OTEL_SERVICE_NAME,
        exporters: [exporter],
        excludeSpanTypes: [SpanType.MODEL_CHUNK, SpanType.WORKFLOW_CONDITIONAL_EVAL],
        // The exporter cuts texts once they are redacted. A cut here could leave half a secret that nothing matches.
        serializationOptions: { maxStringLength: Number.MAX_SAFE_INTEGER },
      },
    },
  });
}

/** The format is `name=value,name=value`, percent-encoded. */
function headersIn(text: string): Record<string, string> {
  const pairs = [...text.matchAll(/([^,=]+)=([^,]*)/g)];
  return Object.fromEntries(pairs.map(([, ...pair]) => pair.map((part) => percentDecoded(part.trim()))));
}

class RunExporter extends OtelExporter {
  readonly #redact: Redactor;
  #spans = 0;
  #warned = false;

  constructor(redact: Redactor, config: ConstructorParameters<typeof OtelExporter>[0]) {
    super(config);
    this.#redact = redact;
  }

  override async exportTracingEvent({ type, exportedSpan }: TracingEvent): Promise<void> {
    if (type !== TracingEventType.SPAN_ENDED) return;
    await super.exportTracingEvent({ type, exportedSpan: fitToSend(exportedSpan, this.#redact) });
    // Flushed here, since the library's own batching keeps quiet about a collector that fails.
    if (++this.#spans % SPANS_IN_A_BATCH === 0) await this.flush();
  }

  override flush(): Promise<void> {
    return super.flush().catch((error) => this.#undelivered(error));
  }

  override shutdown(): Promise<void> {
    return super.shutdown().catch((error) => this.#undelivered(error));
  }

  #undelivered(error: unknown): void {
    if (!this.#warned) warn(`The collector did not take this run's traces: ${this.#redact(messageOf(error))}`);
    this.#warned = true;
  }
}

/** A copy with no secret and no long text. */
function fitToSend(span: AnyExportedSpan, redact: Redactor): AnyExportedSpan {
  return JSON.parse(redactedJson(span, redact), (key, value: unknown) => {
    if (typeof value !== "string") return value;
    return ["startTime", "endTime", "completionStartTime", "untilDate"].includes(key) && Date.parse(value)
      ? new Date(value)
      : clip(value, LONGEST_TEXT);
  });
}
