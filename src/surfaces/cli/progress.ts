import type { RunEvent } from "../../domain/events.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { type RunView, runView } from "../../operations/views/run-view.ts";
import { type Footer, openFooter } from "./footer.ts";
import type { Output } from "./output.ts";
import { summarise } from "./render/events.ts";
import { hang, type Look, table } from "./render/look.ts";
import { answersFrom } from "./render/run.ts";
import { commandRow, duration, forecast, mark, spend } from "./render/words.ts";
import { plainData, plainText } from "./sanitize.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Whether an event is worth a lasting line, and how it went. */
function outcomeOf(event: RunEvent): "done" | "failed" | "warn" | undefined {
  switch (event.type) {
    case "change.sorted":
    case "plan.accepted":
    case "blueprint.accepted":
    case "scaffold.proven":
    case "scenarios.frozen":
    case "task.accepted":
      return "done";
    case "release.checked":
      return event.findings.length === 0 ? "done" : "failed";
    case "sabotage.ran":
      return event.results.every(({ caughtBy }) => caughtBy) ? "done" : "warn";
    case "review.ran":
      return event.items.every(({ verdict }) => verdict === "holds") ? "done" : "warn";
    case "attempt.ended":
      return event.outcome === "accepted" ? undefined : "warn";
    case "plan.bounced":
    case "action.refused":
    case "ruling.made":
    case "scenario.revealed":
      return "warn";
    case "task.parked":
    case "release.refused":
      return "failed";
    default:
      return undefined;
  }
}

/** Without a footer to show what is under way, these get lines too. */
const UNDER_WAY = new Set<RunEvent["type"]>(["attempt.started", "check.ran", "judge.scored"]);

function footerLines(run: RunView, elapsedMs: number, look: Look): string[] {
  const spinner = look.paint("busy", SPINNER[Math.floor(elapsedMs / FRAME_MS) % SPINNER.length] ?? "");
  const active = [...run.jobs, ...run.tasks].filter(({ status }) => status === "running");
  const rows = active.map(({ id, role, attempts }) => {
    const turn = run.openTurns.find(({ key }) => key.split("/")[1] === id);
    const doing = !turn ? "checking" : turn.relay ? "waiting for the relay" : "waiting for the model";
    return [`${spinner} ${id}`, role, `attempt ${attempts}`, look.paint("quiet", doing)];
  });
  const done = run.tasks.filter(({ status }) => status === "done").length;
  const totals = [
    duration(elapsedMs),
    ...(run.tasks.length > 0 ? [`tasks ${done}/${run.tasks.length}`] : []),
    ...(run.scenarios.total > 0 ? [`scenarios ${run.scenarios.passed}/${run.scenarios.total}`] : []),
    spend(run),
  ];
  return [
    ...(rows.length > 0 ? table(look, rows) : [`  ${spinner} ${run.stage}`]),
    look.paint("quiet", `  ${totals.join(" · ")}`),
  ];
}

function opening(run: RunView, look: Look): string {
  const from = run.kind === "deploy" ? "" : `, answers from ${answersFrom(run)}`;
  const lines = [hang(look, "", `${look.paint("strong", run.app)}: run ${run.id}${from}`)];
  if (run.usage.turns === 0) lines.push(...forecast(run).map((line) => hang(look, "", line, "quiet")));
  if (run.kind !== "deploy" && Object.values(run.models).includes("relay")) {
    lines.push(
      commandRow(look, "Have your agent answer each turn, starting with:", look.command("turn", "next", run.id)),
    );
  }
  return lines.join("\n");
}

/** Shows a run's progress until the returned function is called. `live` keeps a footer up to date under the lines. */
export function showProgress(journal: Journal, settings: Settings, out: Output, look: Look, live: boolean): () => void {
  const startedAt = Date.now();
  let latest: RunView | undefined;
  const view = (): RunView => {
    latest ??= plainData(runView(journal, settings));
    return latest;
  };
  out.line(opening(view(), look));
  const footer: Footer | undefined = live ? openFooter(out) : undefined;
  const print = footer?.printAbove ?? out.line;
  const timer = footer && setInterval(() => footer.draw(footerLines(view(), Date.now() - startedAt, look)), FRAME_MS);
  timer?.unref();

  let lastLine = "";
  const unsubscribe = journal.subscribe((event) => {
    latest = undefined;
    const outcome = outcomeOf(event);
    if (event.type === "stage.entered") {
      const spent = !live && journal.run.usage.turns > 0 ? ` (so far ${spend(view())})` : "";
      print(look.paint("strong", event.stage) + spent);
    } else if (outcome || event.type.startsWith("deploy.") || (!live && UNDER_WAY.has(event.type))) {
      const line = hang(look, `  ${mark(look, outcome ?? "running")} `, summarise(event));
      // The factory repeats a builder's last check before it believes the claim. The same result is no news.
      if (event.type !== "check.ran" || line !== lastLine) print(line);
      lastLine = line;
    } else if (!live && event.type === "turn.asked" && event.model === "relay") {
      print(`  ${mark(look, "running")} waiting for the relay: ${plainText(event.key)}`);
    }
  });

  return () => {
    unsubscribe();
    clearInterval(timer);
    footer?.draw([]);
    out.line();
  };
}
