import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TrustedTraceQueryPlan, traceQueryTraceResponseSchema } from "@mastra/core/storage";
import { expect, onTestFinished, test, vi } from "vitest";
import { createMastra } from "../../src/workflows/engine/mastra.ts";
import { showRuns } from "../../src/workflows/traces/studio.ts";
import { call, SCRIPTED_KEY } from "../support/scripted-model.ts";
import { endOf, eventsOf, type Lines, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { startCollector } from "../support/trace-collector.ts";
import { WALL_VISION, wallPlan } from "../support/wall-app.ts";

async function tracedWorkshop(env: Record<string, string>, lines?: Lines) {
  const shop = await openWorkshop(scriptedTeam(lines));
  Object.assign(shop.settings.env, env);
  return shop;
}

function watchWarnings(): () => string[] {
  const spy = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.filter(([, type]) => String(type) === "WorkerwrightTraces").map(([text]) => String(text));
}

test("a build is one trace of stages, tasks, agents, turns and tools, and a parked task shows as a failure", async () => {
  const collector = await startCollector();
  const givesUp = call("report_blocker", { kind: "cannot_finish", reason: "The count is beyond me." });
  const shop = await tracedWorkshop(collector.env, { count: givesUp });
  const built = await shop.build();
  expect(endOf(built)).toMatch(/^stuck/);

  const spans = collector.spans();
  const named = (name: string) => spans.filter(({ path }) => path.at(-1) === name);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(new Set(spans.map(({ path }) => path[0]))).toEqual(new Set(["invoke_workflow build"]));
  const write = named("execute_tool write_file").find(({ path }) => path.includes("invoke_workflow store"));
  expect(write?.path).toEqual(
    expect.arrayContaining(["workflow_step tasks", "workflow_step attempt", "invoke_agent engineer"]),
  );
  expect(JSON.parse(String(write?.attributes["gen_ai.tool.call.arguments"]))).toHaveProperty("content");
  expect(JSON.parse(String(write?.attributes["gen_ai.tool.call.result"]))).toMatchObject({ verdict: "ok" });

  const turns = named("chat scripted");
  const total = (name: string) => turns.reduce((sum, { attributes }) => sum + Number(attributes[name]), 0);
  expect([turns.length, total("gen_ai.usage.input_tokens"), total("gen_ai.usage.output_tokens")]).toEqual([
    built.run.usage.turns,
    built.run.usage.inputTokens,
    built.run.usage.outputTokens,
  ]);

  const cause = built.run.cause?.message ?? "no cause";
  for (const failed of ["invoke_workflow count", "workflow_step tasks", "invoke_workflow build"])
    expect(named(failed).map(({ error }) => error)).toEqual([expect.stringContaining(cause)]);
  expect(named("invoke_workflow store").map(({ error }) => error)).toEqual([undefined]);
  expect(named("workflow_step prove")).toEqual([]);

  // Studio's copy of the same run comes from its log.
  const mastra = createMastra();
  onTestFinished(() => mastra.shutdown());
  await showRuns(mastra, shop.settings);
  const store = await mastra.getStorage()?.getStore("observability");
  const timeRange = { from: built.run.started.at, to: built.run.updatedAt };
  const listed = traceQueryTraceResponseSchema.parse(await store?.queryTraces({ timeRange } as TrustedTraceQueryPlan));
  expect(listed.traces).toMatchObject([{ name: "build wall", inputPreview: built.id, errorPreview: cause }]);
  const copied = (await store?.getTrace({ traceId: listed.traces[0]?.traceId ?? "" }))?.spans ?? [];
  const ofType = (type: string) => copied.filter(({ spanType }) => spanType === type);
  expect(ofType("model_generation")).toHaveLength(built.run.usage.turns);
  expect(ofType("tool_call")).toHaveLength(eventsOf(built, "tool.called").length);
  expect(ofType("tool_call").find(({ name }) => name === "submit_plan")?.input).toEqual(wallPlan);
  expect(copied.flatMap(({ name, error }) => (error ? [name] : [])).sort()).toEqual(["build", "build wall", "count"]);
});

test.each([
  { protocol: "http/json", path: "/v1/traces", type: "application/json" },
  { protocol: "http/protobuf", path: "/v1/traces", type: "application/x-protobuf" },
  { protocol: "grpc", path: "/opentelemetry.proto.collector.trace.v1.TraceService/Export", type: "application/grpc" },
])("$protocol carries the spans with the user's headers, and no secret", async ({ protocol, path, type }) => {
  const warnings = watchWarnings();
  const collector = await startCollector(protocol);
  const env = { ...collector.env, OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b+c=, x-other=2" };
  const shop = await tracedWorkshop(env);
  writeFileSync(join(shop.dir, "wall.md"), WALL_VISION.replace(/\.\s*$/, ` with ${SCRIPTED_KEY}.\n`));
  const built = await shop.build({ planOnly: true });
  expect(endOf(built)).toBe("planned");

  expect(collector.requests[0]).toMatchObject({ path, headers: { "content-type": type, "x-team": "a b+c=" } });
  const sent = collector.requests.map(({ body }) => body.toString()).join();
  for (const text of [built.id, "invoke_agent planner", "execute_tool submit_plan", "[redacted]"])
    expect(sent).toContain(text);
  expect(sent).not.toContain(SCRIPTED_KEY);
  expect(readFileSync(join(built.dir, "workflow.db"), "latin1")).not.toContain(SCRIPTED_KEY);
  expect(warnings()).toEqual([]);
});

test.each([
  { name: "a collector that is gone", protocol: "http/protobuf", gone: true, warning: /did not take/ },
  { name: "a gRPC collector that is gone", protocol: "grpc", gone: true, warning: /did not take/ },
  { name: "a collector that never answers", protocol: "http/json", gone: false, warning: /did not take/ },
  { name: "an unknown protocol", protocol: "thrift", gone: false, warning: /PROTOCOL must be http\/protobuf/ },
])("$name costs the run one warning", async ({ protocol, gone, warning }) => {
  const warnings = watchWarnings();
  const collector = await startCollector(protocol, { silent: true });
  if (gone) collector.close();
  const shop = await tracedWorkshop({ ...collector.env, OTEL_EXPORTER_OTLP_TIMEOUT: "200" });
  expect(endOf(await shop.build({ planOnly: true }))).toBe("planned");
  expect(warnings()).toEqual([expect.stringMatching(warning)]);
});
