import type { PreviewEvent } from "../../../operations/preview/activity.ts";
import type { SentCall } from "../../../operations/preview/outbox.ts";
import type { ShownPreview } from "../../web/previews.ts";
import { blocks, type Look, section, table } from "./look.ts";

const DATA = {
  kept: "It has the data of your last preview. --reset starts over.",
  backup: "It starts with a copy of the backup's data, which is real people's if the backup is of production.",
  seeded: "It starts with the app's sample data, and keeps what you add.",
  empty: "It starts with no data, and keeps what you add.",
};

const ANSWERS: Record<SentCall["answeredBy"], string> = {
  mock: "not sent; a scenario's mock answered",
  blank: "not sent; no mock fits, so the answer was empty",
  real: "really sent",
  nobody: "refused: neither the blueprint nor a mock knows it",
};

const OFF_REAL_TIME_MS = 60_000;

export function renderPreview(shown: ShownPreview, look: Look): string {
  const link = (url: string): string => look.paint("busy", url);
  const pages = shown.pages.map(({ id, path, url }) => [id, url ? link(url) : shown.url + path]);
  const isOffTime = Math.abs(Date.parse(shown.clock) - Date.now()) > OFF_REAL_TIME_MS;
  const facts = [
    DATA[shown.data],
    isOffTime && `Its clock says ${shown.clock}. The console can set it to the real time.`,
    shown.realCalls.length > 0 && look.paint("warn", `Calls to ${shown.realCalls.join(", ")} are really sent.`),
    "It reloads when a file changes.",
  ];
  return blocks(
    `${shown.app} is at ${link(shown.url)} (Ctrl-C stops it)`,
    section(look, "Pages", table(look, pages)),
    section(look, "Made-up secrets (set your own in .dev.vars)", table(look, Object.entries(shown.secrets))),
    section(look, "Console: mail, people, clock and data", [`  ${link(shown.console)}`]),
    `${facts.filter(Boolean).join("\n")}\n`,
  );
}

function textOf(event: PreviewEvent, { paint }: Look): string {
  switch (event.kind) {
    case "request": {
      const tone = event.status >= 500 ? "bad" : event.status >= 400 ? "warn" : "good";
      return `${event.method} ${event.path} ${paint(tone, String(event.status))} ${paint("quiet", `${event.ms} ms`)}`;
    }
    case "log":
      return `${paint(event.level === "log" ? "quiet" : "bad", `${event.level}:`)} ${event.text}`;
    case "notice":
      return paint(event.isTrouble ? "bad" : "busy", event.text);
    case "call": {
      const { request, answeredBy, status = "no answer", mail, links } = event;
      const about = mail ? [`Mail to ${mail.to.join(", ")}: ${mail.subject}`, ...links] : [];
      return [`${paint("busy", "out:")} ${request} ${status} (${ANSWERS[answeredBy]})`, ...about].join("\n");
    }
  }
}

/** Never wrapped, so that links and stack frames stay whole. Later lines are indented, and so cannot pass for events. */
export function renderPreviewEvent(event: PreviewEvent, look: Look): string {
  const time = look.paint("quiet", new Date(event.at).toTimeString().slice(0, 8));
  return `${time} ${textOf(event, look).replaceAll("\n", `\n${" ".repeat(9)}`)}`;
}
