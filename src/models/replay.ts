import { FactoryError } from "../domain/errors.ts";
import type { Journal } from "../domain/journal.ts";
import type { Settings } from "../domain/settings.ts";
import { numberSetting } from "./number-setting.ts";
import { readRecordedTurns, readRecordingHeader } from "./recording.ts";
import type { Source } from "./types.ts";
import { pause } from "./wait.ts";

export function replaySource(file: string, journal: Journal, settings: Settings, signal: AbortSignal): Source {
  const turns = readRecordedTurns(file);
  const { ownerSaid = [] } = readRecordingHeader(file);
  const delayMs = numberSetting(settings, "WORKERWRIGHT_REPLAY_DELAY_MS", 0);
  const diverged = (message: string) =>
    new FactoryError("unavailable", {
      code: "replay_diverged",
      message,
      hint: `Let a model answer the rest: workerwright resume ${journal.id} --model relay (or a provider's model).`,
    });
  return {
    maxOutputTokens: 8_000,
    unmetered: true,
    async ask({ key, messages, verdicts }) {
      const turn = turns.get(key);
      if (!turn) throw diverged(`The recording has no answer for turn ${key}.`);
      const overruled = ownerSaid.find(({ question, text }, index) => {
        const given = journal.run.answers[index];
        return given?.question === question && given.text !== text;
      });
      if (overruled) {
        throw diverged(`The recording goes on from another answer to ${overruled.question}: ${overruled.text}`);
      }
      // With no browser, a builder's recorded looks are refused. Its work still has to pass the check.
      const lacksEyes =
        !journal.run.settings.browser && messages.some((said) => said.role === "tool" && said.name === "look");
      if (turn.verdicts !== verdicts && !lacksEyes) {
        throw diverged(`The checks before turn ${key} came out differently than when it was recorded.`);
      }
      if (delayMs) await pause(delayMs, signal);
      return { reply: { ...turn.answer, cutOff: turn.cutOff }, agent: turn.by, blind: turn.blind };
    },
  };
}
