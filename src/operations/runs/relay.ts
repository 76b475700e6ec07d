import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { ROLES, type Turn } from "../../domain/turn.ts";
import { writeWhole } from "../../store/files/disk.ts";
import { followRun, readRun } from "../../store/runs/runs.ts";
import { defineOperation } from "../define.ts";
import { latestRunInput, MAX_WAIT_SECONDS, runIdInput } from "../schemas.ts";
import { runView, runViewSchema } from "../views/run-view.ts";

/** A build's checks can take minutes, and an agent pays for each time that it asks. */
const LONGEST_WAIT_SECONDS = 600;

const agentInput = z.string().min(1).max(100).optional();

const answerShape = {
  text: z.string().optional(),
  toolCalls: z.array(z.object({ name: z.string(), input: z.unknown() })).optional(),
};

const said = {
  text: z.string(),
  pictures: z
    .array(
      z.object({
        name: z.string(),
        blob: z.string(),
        width: z.number(),
        height: z.number(),
        text: z.string().describe("What it shows, for a model that cannot see"),
        file: z.string().optional(),
      }),
    )
    .optional(),
};

const turnSchema = z.object({
  key: z.string(),
  role: z.enum(ROLES),
  instructions: z.string(),
  messages: z.array(
    z.union([
      z.object({ role: z.literal("user"), ...said }),
      z.object({ role: z.literal("assistant"), ...answerShape }),
      z.object({ role: z.literal("tool"), name: z.string(), ...said }),
    ]),
  ),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), inputSchema: z.record(z.string(), z.unknown()) }),
  ),
}) satisfies z.ZodType<Turn>;

export const relayOperations = {
  turn_next: defineOperation({
    description:
      "USE WHEN you are the model of a run started with the model `relay`: it waits for the next turn to answer. " +
      "DO NOT USE WHEN another model answers the run: use run_wait.",
    input: z.object({
      runId: latestRunInput,
      role: z
        .string()
        .optional()
        .describe("Only turns of these roles, joined by commas. builder covers the engineer and the designer"),
      since: z
        .string()
        .optional()
        .describe(
          "The key of a turn that you have read. What it showed is left out: empty instructions or tools are the same as there",
        ),
      agent: agentInput.describe(
        "The name under which you answer. Each section that you have read or written in this run gives way to a line that says where. It does more than since",
      ),
      waitSeconds: z.number().min(0).max(LONGEST_WAIT_SECONDS).default(MAX_WAIT_SECONDS),
    }),
    output: z.object({ run: runViewSchema, turn: turnSchema.nullable() }),
    caller: "anyone",
    readOnly: true,
    destructive: false,
    async run({ runId, waitSeconds, ...choices }, { settings, signal }) {
      const { nextTurn } = await import("../../models/relay.ts");
      const { record, refresh } = followRun(settings, runId);
      const turn = await nextTurn(settings, record.id, { ...choices, waitMs: waitSeconds * 1000, signal });
      refresh();
      return { run: runView(record, settings), turn };
    },
  }),

  turn_answer: defineOperation({
    description:
      "USE WHEN you have a turn from turn_next and want to hand in your text and tool calls for it. " +
      "`accepted` says only that the answer was received: the gates have yet to see the work. " +
      "DO NOT USE WHEN you have no turn's key yet: use turn_next.",
    input: z.object({
      runId: runIdInput,
      key: z.string().min(1),
      // The relay checks the shape itself, and explains a wrong one to the model.
      answer: z.unknown().meta(z.toJSONSchema(z.object(answerShape), { target: "openapi-3.0" })),
      agent: agentInput.describe("A name for whoever answers, shown in the report"),
    }),
    output: z.object({ runId: z.string(), key: z.string(), accepted: z.literal(true) }),
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run({ runId, key, answer, agent }, { settings }) {
      const { answerTurn } = await import("../../models/relay.ts");
      answerTurn(settings, runId, key, answer, agent);
      return { runId, key, accepted: true as const };
    },
  }),

  run_record: defineOperation({
    description:
      "USE WHEN you want a run's answers in a file, to build the same app again with the model `replay:FILE`. " +
      "DO NOT USE WHEN you want to read what happened: use run_events.",
    input: z.object({ runId: runIdInput, out: z.string().min(1).describe("The file to write") }),
    output: z.object({ runId: z.string(), file: z.string(), turns: z.number() }),
    caller: "human",
    readOnly: false,
    destructive: true,
    async run({ runId, out }, { settings }) {
      const { exportRecording } = await import("../../models/recording.ts");
      const record = readRun(settings, runId);
      const recording = exportRecording(settings, record);
      const file = resolve(settings.cwd, out);
      try {
        mkdirSync(dirname(file), { recursive: true });
        writeWhole(file, recording);
      } catch (cause) {
        throw new FactoryError("input", {
          code: "cannot_write",
          message: `The recording could not be written to ${file}: ${messageOf(cause)}`,
          hint: "Name a file in a folder that you can write to.",
          cause,
        });
      }
      const [_header, ...turns] = recording.trimEnd().split("\n");
      return { runId: record.id, file, turns: turns.length };
    },
  }),
};
