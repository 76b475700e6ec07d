import { setTimeout as sleep } from "node:timers/promises";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { RunStatus } from "../../domain/events.ts";
import { poll } from "../../operations/runs/polling.ts";
import type { RunView } from "../../operations/views/run-view.ts";
import { followRun, liveStatus } from "../../store/runs/runs.ts";
import { DEFAULT_WAIT_MS, type HumanChannel, openHumanChannel } from "../human/channel.ts";
import { selectSchema } from "../human/prompt.ts";
import type { Invocation } from "./invocation.ts";
import { standing } from "./render/run.ts";

/** After this long, the person has probably turned to something else. */
const LONG_BUILD_MS = 60_000;

/** Lets the page fetch the run's last state before its server goes. */
const LAST_LOOK_MS = 2500;

const isPause = (status: RunStatus): boolean => status === "needs_answer" || status === "needs_approval";

/** The channel to whoever ran this command, for as long as `use` takes. */
async function withHuman<Result>(cli: Invocation, use: (human: HumanChannel) => Promise<Result>): Promise<Result> {
  const { settings, terminal } = cli;
  const ours = cli.isInteractive() ? { input: terminal.stdin, output: terminal.err.stream } : undefined;
  const human = openHumanChannel({ settings, terminal: ours });
  try {
    return await use(human);
  } finally {
    await human.close();
  }
}

async function answerAtTerminal(cli: Invocation, human: HumanChannel, run: RunView): Promise<RunView | undefined> {
  const [question] = run.questions;
  if (run.status !== "needs_answer" || !question) return undefined;
  const { id, text, whyNoDefault, options } = question;
  const choice = selectSchema.safeParse({ title: `${id}  ${text}`, message: whyNoDefault, options, allowOther: true });
  // A question too long for a prompt is left for `answer`.
  if (!choice.success) return undefined;
  const reply = await human.select(choice.data, { signal: cli.terminal.signal });
  if (reply.action !== "accept") return undefined;
  // By its number, since an option that is itself a number would be read as one.
  const answer = options.includes(reply.value) ? String(options.indexOf(reply.value) + 1) : reply.value;
  return cli.call("run_answer", { runId: run.id, question: id, text: answer });
}

/** The page drives the run in the background. This follows it, through any later pause, until it stops for good. */
async function settleInBrowser(cli: Invocation, human: HumanChannel, runId: string): Promise<RunView> {
  const { signal } = cli.terminal;
  const { record, refresh } = followRun(cli.settings, runId);
  const leaves = (stays: (status: RunStatus) => boolean) => (): RunStatus | undefined => {
    refresh();
    const status = liveStatus(record);
    return stays(status) ? undefined : status;
  };
  const stopsRunning = leaves((status) => status === "running");
  await human.openRun(runId);
  cli.note("The run waits for you. Its page is open in your browser.");
  while (await poll(leaves(isPause), DEFAULT_WAIT_MS, signal)) {
    const status = await poll(stopsRunning, Number.POSITIVE_INFINITY, signal);
    if (status && isPause(status)) continue;
    if (status) await sleep(LAST_LOOK_MS);
    break;
  }
  return cli.call("run_status", { runId });
}

/** Tells the person that a long build has stopped, puts its pauses to them, and gives the run as it then stands. */
export const attend = (cli: Invocation, stopped: RunView): Promise<RunView> =>
  withHuman(cli, async (human) => {
    if (human.medium === "off") return stopped;
    let since = cli.startedAt;
    const announce = async (run: RunView): Promise<void> => {
      if (Date.now() - since < LONG_BUILD_MS || cli.terminal.signal.aborted) return;
      const notice = { title: `${run.app} ${standing(run)}`, message: run.cause?.message };
      // The build's own result must still be printed.
      await human.notify(notice, { openPage: false }).catch((error) => cli.note(messageOf(error)));
    };

    for (let run = stopped; ; ) {
      await announce(run);
      if (!isPause(run.status)) return run;
      since = Date.now();
      if (human.medium === "browser") {
        return settleInBrowser(cli, human, run.id).catch((error) => {
          if (!(error instanceof FactoryError) || error.code !== "human_unreachable") throw error;
          const message = `${error.message} Run ${run.id} still waits.`;
          if (human.isStrict) throw new FactoryError(error.kind, { code: error.code, message, hint: error.hint });
          cli.note(error.message);
          return run;
        });
      }
      const next = await answerAtTerminal(cli, human, run);
      if (!next) return run;
      run = next;
    }
  });
