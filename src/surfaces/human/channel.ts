import type { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { readRun } from "../../store/runs/runs.ts";
import { plainText } from "../cli/sanitize.ts";
import type { Dashboard } from "../web/server.ts";
import { browserLaunch, launch, noticeLaunch } from "./desktop.ts";
import {
  type Ask,
  checkFields,
  type FormValues,
  formSchema,
  noticeSchema,
  type Prompt,
  type Reply,
  selectSchema,
} from "./prompt.ts";
import { askAtTerminal, type PersonsTerminal } from "./terminal.ts";

export const DEFAULT_WAIT_MS = 10 * 60_000;

/** An aborted signal gives `cancel`. */
export type Patience = { timeoutMs?: number; signal?: AbortSignal };
type Notice = z.input<typeof noticeSchema>;

/** A way to reach the person. Nothing that it returns holds the dashboard's token, and no reply approves a deploy. */
export type HumanChannel = {
  /** While it is `off`, every other method but `close` rejects at once with `human_off`. */
  readonly medium: "terminal" | "browser" | "off";
  /** A process that is about to end passes `openPage: false`, since a page would lose its server. */
  notify(notice: Notice, how?: { openPage?: boolean }): Promise<{ via: "desktop" | "terminal" | "browser" | "none" }>;
  show(notice: Notice, patience?: Patience): Promise<Reply<true>>;
  confirm(notice: Notice, patience?: Patience): Promise<Reply<true>>;
  select(choice: z.input<typeof selectSchema>, patience?: Patience): Promise<Reply<string>>;
  form(form: z.input<typeof formSchema>, patience?: Patience): Promise<Reply<FormValues>>;
  /** Opens the factory's own page for what a run waits on: its questions, its approval, or else its overview. */
  openRun(runId: string): Promise<{ page: "questions" | "approval" | "overview" }>;
  /** Ends the server behind the pages, if one was started. Open prompts are cancelled. */
  close(): Promise<void>;
};

export type HumanOptions = {
  settings: Settings;
  /** Only a terminal that is ours to read and write. */
  terminal?: PersonsTerminal;
  /** Stands in for the system's browser. It says whether the page opened. */
  openUrl?: (url: string) => Promise<boolean>;
};

function mediumOf({ settings, terminal }: HumanOptions): HumanChannel["medium"] {
  const wish = settings.env.WORKERWRIGHT_HUMAN?.trim().toLowerCase();
  if (wish === "off") return "off";
  if (terminal) return "terminal";
  return wish === "on" ? "browser" : "off";
}

const channelOff = (): FactoryError =>
  new FactoryError("unavailable", {
    code: "human_off",
    message: "The channel to the person is off.",
    hint: "Ask them in your own conversation. They can turn the channel on by setting WORKERWRIGHT_HUMAN=on.",
  });

const noBrowser = (): FactoryError =>
  new FactoryError("unavailable", {
    code: "human_unreachable",
    message: "No browser could be opened for the person on this machine.",
    hint: "They can run `workerwright ui` at their own terminal, or set BROWSER to the program that opens their pages.",
  });

export function openHumanChannel(options: HumanOptions): HumanChannel {
  const { settings, terminal } = options;
  const { env } = settings;
  const { openUrl = (url) => launch(browserLaunch(url, env), env) } = options;
  const medium = mediumOf(options);
  const closing = new AbortController();
  let started: Promise<Dashboard> | undefined;

  function assertOn(): void {
    if (medium === "off" || closing.signal.aborted) throw channelOff();
  }

  function dashboard(): Promise<Dashboard> {
    started ??= import("../web/server.ts").then(({ startDashboard }) => startDashboard({ settings }));
    return started;
  }

  async function openPage(page: string): Promise<void> {
    if (!(await openUrl((await dashboard()).ticket(page)))) throw noBrowser();
  }

  const onDesktop = (title: string, message: string): Promise<boolean> =>
    launch(noticeLaunch(title, message, env), env);

  const askInBrowser: Ask = async (prompt, signal) => {
    const posted = (await dashboard()).prompts.post(prompt, signal);
    await openPage(`/prompts/${posted.id}`);
    return posted.answer;
  };

  async function ask<Value>(
    prompt: Prompt,
    { timeoutMs = DEFAULT_WAIT_MS, signal }: Patience = {},
  ): Promise<Reply<Value>> {
    assertOn();
    if (prompt.kind === "form") checkFields(prompt.fields);
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), timeoutMs);
    const until = AbortSignal.any([over.signal, closing.signal, ...(signal ? [signal] : [])]);
    try {
      const value = until.aborted
        ? undefined
        : await (terminal ? askAtTerminal(terminal) : askInBrowser)(prompt, until);
      // Each medium has checked the value against the prompt's kind.
      if (value !== undefined) return { action: "accept", value: value as Value };
      return { action: over.signal.aborted ? "timeout" : "cancel" };
    } finally {
      clearTimeout(timer);
      over.abort();
    }
  }

  return {
    medium,
    async notify(notice, how) {
      assertOn();
      const { title, message } = noticeSchema.parse(notice);
      if (await onDesktop(title, message)) return { via: "desktop" };
      if (terminal) {
        terminal.output.write(`\u0007${plainText([title, message].filter(Boolean).join(": "))}\n`);
        return { via: "terminal" };
      }
      if (how?.openPage === false) return { via: "none" };
      const { id } = (await dashboard()).prompts.post({ kind: "show", title, message }, closing.signal);
      await openPage(`/prompts/${id}`);
      return { via: "browser" };
    },
    show: async (notice, patience) => ask({ kind: "show", ...noticeSchema.parse(notice) }, patience),
    confirm: async (notice, patience) => ask({ kind: "confirm", ...noticeSchema.parse(notice) }, patience),
    select: async (choice, patience) => ask({ kind: "select", ...selectSchema.parse(choice) }, patience),
    form: async (form, patience) => ask({ kind: "form", ...formSchema.parse(form) }, patience),
    async openRun(runId) {
      assertOn();
      const { id, run } = readRun(settings, runId);
      const approving = run.status === "needs_approval";
      await openPage(`/runs/${id}${approving ? "/approval" : ""}`);
      if (approving) return { page: "approval" };
      return { page: run.status === "needs_answer" ? "questions" : "overview" };
    },
    async close() {
      closing.abort();
      await (await started?.catch(() => undefined))?.close();
    },
  };
}
