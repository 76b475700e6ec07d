import type { Journal } from "../domain/journal.ts";
import { picturesIn } from "../domain/picture.ts";
import type { Settings } from "../domain/settings.ts";
import type { Usage } from "../domain/turn.ts";
import { spendOf } from "../rules/spend.ts";
import { assertRoomIn } from "../store/files/disk.ts";
import { redactedJson, redactorFor } from "../store/log/redact.ts";
import { createLedger } from "./ledger.ts";
import { numberSetting } from "./number-setting.ts";
import { relaySource } from "./relay-inbox.ts";
import { replaySource } from "./replay.ts";
import { describeSource, recordingOf } from "./spec.ts";
import { inWords, textOf, turnOf } from "./turn-text.ts";
import type { Reply, Source, SourceAnswer, TurnRequest } from "./types.ts";
import { usageOf, worstCaseOf } from "./usage.ts";

export type PortOptions = { journal: Journal; settings: Settings; signal: AbortSignal };

/** Answers one turn: from the log if it was ever answered, else from the role's source, within the run's caps. */
export type ModelPort = (request: TurnRequest) => Promise<Reply>;

export function createModelPort({ journal, settings, signal }: PortOptions): ModelPort {
  const redact = redactorFor(settings, journal.run.started.appDir);
  const ledger = createLedger(journal, signal);
  const isBlind = numberSetting(settings, "WORKERWRIGHT_PICTURES", 0) === 0;
  const sources = new Map<string, Promise<Source>>();
  const asking = new Map<string, Promise<Reply>>();

  async function openSource(spec: string): Promise<Source> {
    const kind = describeSource(spec);
    if (kind === "relay") return relaySource(journal.dir, signal);
    if (kind === "replay") return replaySource(recordingOf(spec), journal, settings, signal);
    const { providerSource } = await import("./provider/source.ts");
    return providerSource(spec, settings, signal, (blob) => journal.bytes(blob));
  }

  /** Logs the question, and returns a function that logs its answer. */
  function logAsked(
    request: TurnRequest,
    model: string,
    hasPictures: boolean,
  ): (answer: SourceAnswer, usage: Usage) => Reply {
    const { key, role, task, attempt, verdicts } = request;
    const place = { key, role, task, attempt, model };
    const turn = turnOf(request);
    journal.append({ type: "turn.asked", ...place, turn: journal.putJson(turn), chars: textOf(turn).length });
    const askedAt = performance.now();
    return ({ reply, agent, blind }, usage) => {
      const answer = journal.putJson(reply);
      const ms = Math.round(performance.now() - askedAt);
      const pictures = hasPictures ? (blind || isBlind ? "described" : "seen") : undefined;
      journal.append({ type: "turn.answered", ...place, answer, verdicts, usage, ms, agent, pictures });
      // Read back, without secrets, so that this run and a resumed one go on from the same answer.
      return journal.json<Reply>(answer);
    };
  }

  async function ask(whole: TurnRequest): Promise<Reply> {
    const request = isBlind ? inWords(whole) : whole;
    assertRoomIn(journal.dir);
    const model = journal.run.settings.models[request.role];
    const opening = sources.get(model) ?? openSource(model);
    sources.set(model, opening);
    const source = await opening;

    const reservation = await ledger.reserve(worstCaseOf(source, request), source.maxOutputTokens);
    try {
      const logAnswered = logAsked(request, model, picturesIn(whole.messages).length > 0);
      const answer = await source.ask(request, reservation.outputTokens);
      const usage = usageOf(source, request, answer);
      if (source.unmetered) reservation.assertRoomFor(spendOf(usage));
      return logAnswered(answer, usage);
    } finally {
      reservation.release();
    }
  }

  return async (request) => {
    signal.throwIfAborted();
    const logged = journal.run.answeredTurns.get(request.key);
    if (logged) return journal.json<Reply>(logged.answer);
    const clean: TurnRequest = JSON.parse(redactedJson(request, redact));
    const pending = asking.get(request.key) ?? ask(clean).finally(() => asking.delete(request.key));
    asking.set(request.key, pending);
    return pending;
  };
}
