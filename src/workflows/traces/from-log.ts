import { hash } from "node:crypto";
import { type AnyExportedSpan, EntityType, SpanType } from "@mastra/core/observability";
import type { Fault } from "../../domain/errors.ts";
import type { EventOf, RunEvent } from "../../domain/events.ts";
import { ownerOf } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Answer, Role, ToolCall, Turn } from "../../domain/turn.ts";

const ENTITIES = {
  [SpanType.WORKFLOW_RUN]: EntityType.WORKFLOW_RUN,
  [SpanType.WORKFLOW_STEP]: EntityType.WORKFLOW_STEP,
  [SpanType.AGENT_RUN]: EntityType.AGENT,
  [SpanType.MODEL_GENERATION]: EntityType.AGENT,
  [SpanType.TOOL_CALL]: EntityType.TOOL,
};

type Node = {
  span: AnyExportedSpan;
  parent?: Node;
  children: Map<string, Node>;
  /** Of an agent: the calls of its last answer that have no result yet. */
  calls?: ToolCall[];
};
type Place = { role: Role; task: string; attempt: number };

/** A run as one trace: its stages, their jobs, each attempt's agents, and their turns and tool calls. */
export function spansOf(record: RunRecord): AnyExportedSpan[] {
  const { run } = record;
  const traceId = hash("sha256", record.id).slice(0, 32);
  const spans: AnyExportedSpan[] = [];
  let now = new Date(run.started.at);

  /** Finds or opens a span, and stretches it and those above it to the present event. */
  function within(parent: Node | undefined, type: keyof typeof ENTITIES, name: string, key = name): Node {
    const node: Node = parent?.children.get(key) ?? {
      parent,
      children: new Map(),
      span: {
        id: (spans.length + 1).toString(16).padStart(16, "0"),
        traceId,
        parentSpanId: parent?.span.id,
        isRootSpan: !parent,
        isEvent: false,
        type,
        name,
        entityType: ENTITIES[type],
        entityId: name,
        entityName: name,
        metadata: { runId: record.id },
        startTime: now,
      },
    };
    if (!node.span.endTime) spans.push(node.span);
    parent?.children.set(key, node);
    stretch(node);
    return node;
  }

  function stretch(node: Node | undefined): void {
    for (let above = node; above; above = above.parent) above.span.endTime = now;
  }

  const root = within(undefined, SpanType.WORKFLOW_RUN, `${run.started.kind} ${run.started.app}`);
  let stage = within(root, SpanType.WORKFLOW_STEP, run.started.kind === "build" ? "intake" : run.started.kind);

  /** The judge's exemplars belong to no job. */
  function job(task: string): Node {
    const id = [task, ownerOf(task)].find((candidate) => run.work.has(candidate));
    return within(stage, SpanType.WORKFLOW_RUN, id ?? "judge calibration");
  }

  const agent = ({ role, task, attempt }: Place): Node =>
    within(job(task), SpanType.AGENT_RUN, `${role}, attempt ${attempt}`, `${role}/${task}/${attempt}`);
  const turn = (event: Place & { key: string }): Node =>
    within(agent(event), SpanType.MODEL_GENERATION, `turn ${event.key.split("/").at(-1)}`);

  function toolCalled(event: EventOf<"tool.called">): void {
    const caller = agent(event);
    const began = [...caller.children.values()].at(-1)?.span.endTime ?? now;
    Object.assign(within(caller, SpanType.TOOL_CALL, event.tool, String(event.seq)).span, {
      startTime: began,
      input: caller.calls?.shift()?.input,
      output: { verdict: event.verdict, text: record.text(event.result) },
    });
  }

  function apply(event: RunEvent): void {
    if (event.type === "stage.entered") {
      stage = within(root, SpanType.WORKFLOW_STEP, event.stage, String(event.seq));
    } else if (event.type === "turn.asked") {
      const { instructions, messages } = record.json<Turn>(event.turn);
      agent(event).span.attributes = { instructions };
      const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      turn(event).span.input = news.map(({ role, text }) => ({ role, content: text }));
    } else if (event.type === "turn.answered") {
      const { text, toolCalls = [] } = record.json<Answer>(event.answer);
      const { inputTokens, outputTokens, cachedTokens } = event.usage;
      const usage = { inputTokens, outputTokens, inputDetails: { cacheRead: cachedTokens } };
      const shown = toolCalls.map(({ name, input }) => ({ toolName: name, args: input }));
      Object.assign(turn(event).span, {
        output: { text, toolCalls: shown },
        attributes: { model: event.model, usage },
      });
      agent(event).calls = [...toolCalls];
    } else if (event.type === "tool.called") toolCalled(event);
    else if (event.type === "attempt.ended") {
      const { outcome, findings, blocker } = event;
      const role = run.work.get(event.task)?.role;
      if (role) agent({ ...event, role }).span.output = { outcome, findings, blocker };
    } else if (event.type === "task.parked") {
      if (run.work.get(event.task)?.parked === event) fail(job(event.task), event.cause);
    } else if (event.type === "release.checked") {
      stage.span.output = { round: event.round, scenarios: event.scenarios, findings: event.findings };
    }
    stretch(stage);
  }

  for (const event of record.events) {
    // A rewound run carries events from before it began.
    now = new Date(Math.max(now.getTime(), Date.parse(event.at)));
    apply(event);
  }
  root.span.input = { run: record.id, models: run.settings.models };
  root.span.output = { status: run.status, findings: run.findings, usage: run.usage };
  if (run.cause) for (const node of [root, stage]) fail(node, run.cause);
  return spans;
}

function fail({ span }: Node, { code, message, hint }: Fault): void {
  span.errorInfo = { id: code, message, details: { hint } };
}
