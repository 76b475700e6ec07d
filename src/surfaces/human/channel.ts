import type { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { readRun } from "../../store/runs/runs.ts";
import { plainText } from "../cli/sanitize.ts";
import type { Dashboard } from "../web/server.ts";
import { launch, noticeLaunch } from "./desktop.ts";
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
import { reachOf, showPage, unreachable } from "./surfaces.ts";
import { askAtTerminal, type PersonsTerminal } from "./terminal.ts";

export const DEFAULT_WAIT_MS = 10 * 60_000;

/** An aborted signal gives `cancel`. */
export type Patience = { timeoutMs?: number; signal?: AbortSignal };
type Notice = z.input<typeof noticeSchema>;

/** A way to reach the person. Nothing that it returns holds the dashboard's token, and no reply approves a deploy. */
export type HumanChannel = {
  /** While it is `off`, every other method but `close` rejects at once with `human_off`. */
  readonly medium: "terminal" | "browser" | "off";
  /** What cannot be shown is an error, and nothing else is tried. */
  readonly isStrict: boolean;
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

const channelOff = (): FactoryError =>
  new FactoryError("unavailable", {
    code: "human_off",
    message: "The channel to the person is off.",
    hint: "Ask them in your own conversation. They can turn the channel on by setting WORKERWRIGHT_HUMAN=on.",
  });

export function openHumanChannel(options: HumanOptions): HumanChannel {
  const { settings, openUrl } = options;
  const { env } = settings;
  const { surfaces, isStrict } = reachOf(settings, Boolean(options.terminal));
  const terminal = surfaces.includes("terminal") ? options.terminal : undefined;
  const asksAtTerminal = terminal && surfaces[0] === "terminal";
  const medium = surfaces.length === 0 ? "off" : asksAtTerminal ? "terminal" : "browser";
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
    const { ticket } = await dashboard();
    await showPage(surfaces, () => ticket(page), settings, openUrl);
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
        : await (asksAtTerminal ? askAtTerminal(terminal) : askInBrowser)(prompt, until);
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
    isStrict,
    async notify(notice, how) {
      assertOn();
      const { title, message } = noticeSchema.parse(notice);
      if (await onDesktop(title, message)) return { via: "desktop" };
      if (isStrict) throw unreachable("the desktop shows no notifications");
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
