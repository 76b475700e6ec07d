import { FactoryError } from "../domain/errors.ts";
import { schemaFindings } from "../domain/finding.ts";
import type { RunRecord } from "../domain/journal.ts";
import { nestsTooDeep } from "../domain/json.ts";
import type { Settings } from "../domain/settings.ts";
import { type Answer, ROLES, type Role, type Turn } from "../domain/turn.ts";
import { pictureFile } from "../store/log/pictures.ts";
import { redactedJson, redactorFor } from "../store/log/redact.ts";
import { followRun, liveStatus, readRun } from "../store/runs/runs.ts";
import { answerOf, answerSchema } from "./answer.ts";
import { hasAnswerWaiting, leaveAnswer, readLetter } from "./relay-inbox.ts";
import { type AnsweredTurn, sinceTurn, unseenBy } from "./relay-unseen.ts";
import { describeSource } from "./spec.ts";
import { watchFor } from "./wait.ts";

export type NextTurnOptions = {
  /** One or more roles, joined by commas. `builder` covers the engineer and the designer. */
  role?: string;
  /** The key of a turn that the caller has seen. What it showed is left out. */
  since?: string;
  /** The name under which the caller answers. What its turns showed is left out, and `since` adds nothing. */
  agent?: string;
  waitMs: number;
  signal?: AbortSignal;
};

/** The oldest turn that waits for an answer. Null when the time is up or the run is not running. */
export async function nextTurn(settings: Settings, runId: string, options: NextTurnOptions): Promise<Turn | null> {
  const roles = rolesNamed(options.role);
  const follower = followRun(settings, runId);
  const seen = options.since ? follower.record.json<Turn>(askedTurn(follower.record, options.since).turn) : undefined;
  const look = (): Turn | null | undefined => {
    follower.refresh();
    const { record } = follower;
    if (liveStatus(record) !== "running") return null;
    const open = waitingTurns(record).find(({ role }) => roles.includes(role));
    return open && record.json<Turn>(open.turn);
  };
  const turn = (await watchFor(follower.record.dir, look, options)) ?? null;
  if (!turn) return null;
  const { record } = follower;
  if (options.agent) return withFiles(record, unseenBy(answeredBy(record, options.agent), turn));
  return withFiles(record, seen ? sinceTurn(turn, seen) : turn);
}

function withFiles(record: RunRecord, turn: Turn): Turn {
  const messages = turn.messages.map((message) =>
    message.role === "assistant" || !message.pictures
      ? message
      : {
          ...message,
          pictures: message.pictures.map((picture) => ({ ...picture, file: pictureFile(record, picture) })),
        },
  );
  return { ...turn, messages };
}

/** From the inbox and not the log, which an answer reaches only a moment later. */
function answeredBy(record: RunRecord, agent: string): AnsweredTurn[] {
  const asked = new Map(record.events.flatMap((event) => (event.type === "turn.asked" ? [[event.key, event]] : [])));
  return [...asked.values()].flatMap(({ key, turn }) => {
    const letter = readLetter(record.dir, key);
    return letter?.agent === agent ? [{ turn: record.json<Turn>(turn), answer: letter.answer }] : [];
  });
}

/** Leaves an answer for the run's driver. A run that has stopped since it asked takes the answer when it resumes. */
export function answerTurn(settings: Settings, runId: string, key: string, answer: unknown, agent?: string): void {
  const record = readRun(settings, runId);
  const asked = askedTurn(record, key);
  if (record.run.answeredTurns.has(key)) throw alreadyAnswered(record, key);
  if (describeSource(asked.model) !== "relay") {
    throw new FactoryError("input", {
      code: "turn_not_relayed",
      message: `Turn ${key} was put to a model, not to the relay.`,
      hint: `To answer turns yourself, stop the run, then: workerwright resume ${record.id} --model relay`,
    });
  }
  const checked: Answer = JSON.parse(
    redactedJson(checkAnswer(answer), redactorFor(settings, record.run.started.appDir)),
  );
  if (!leaveAnswer(record.dir, key, checked, agent)) throw alreadyAnswered(record, key);
}

const waitingTurns = ({ run, dir }: RunRecord) =>
  [...run.openTurns.values()].filter(
    ({ key, model }) => describeSource(model) === "relay" && !hasAnswerWaiting(dir, key),
  );

function askedTurn(record: RunRecord, key: string) {
  const asked = record.events.findLast((event) => event.type === "turn.asked" && event.key === key);
  if (asked?.type === "turn.asked") return asked;
  const open = waitingTurns(record).map((turn) => turn.key);
  throw new FactoryError("input", {
    code: "turn_unknown",
    message: `Run ${record.id} has not asked a turn with the key "${key}".`,
    hint: open.length > 0 ? `These turns are open: ${open.join(", ")}.` : nextTurnHint(record),
  });
}

const nextTurnHint = (record: RunRecord): string => `Get the next turn with: workerwright turn next ${record.id}`;

const alreadyAnswered = (record: RunRecord, key: string): FactoryError =>
  new FactoryError("input", {
    code: "turn_already_answered",
    message: `Turn ${key} already has an answer, which stands.`,
    hint: nextTurnHint(record),
  });

function checkAnswer(answer: unknown): Answer {
  const invalid = (problem: string) =>
    new FactoryError("input", {
      code: "answer_invalid",
      message: `The answer was not taken: ${problem}`,
      hint: 'Send one JSON object: {"toolCalls": [{"name": "TOOL", "input": {…}}]}, {"text": "…"}, or both fields. The turn is still open.',
    });
  if (nestsTooDeep(answer)) throw invalid("it is nested too deeply.");
  const parsed = answerSchema.safeParse(answer);
  if (!parsed.success) {
    const problems = schemaFindings(parsed.error, "answer").map(({ message }) => message);
    throw invalid(problems.join("; "));
  }
  if (!parsed.data.text?.trim() && !parsed.data.toolCalls?.length) throw invalid("it has no text and no tool call.");
  return answerOf(parsed.data);
}

function rolesNamed(list: string | undefined): readonly Role[] {
  if (!list) return ROLES;
  return list.split(",").flatMap((written): Role[] => {
    const name = written.trim().toLowerCase();
    if (name === "builder") return ["engineer", "designer"];
    const role = ROLES.find((known) => known === name);
    if (role) return [role];
    throw new FactoryError("input", {
      code: "role_unknown",
      message: `There is no role "${written}".`,
      hint: `Use one or more of these, joined by commas: ${ROLES.join(", ")}, builder.`,
    });
  });
}
