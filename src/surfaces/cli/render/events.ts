import type { EventOf, RunEvent } from "../../../domain/events.ts";
import type { Finding } from "../../../domain/finding.ts";
import { DEPLOY_SUMMARIES } from "../deploy-events.ts";
import { plainText } from "../sanitize.ts";
import type { Look } from "./look.ts";
import { firstLine, number, plural } from "./words.ts";

const verdict = (passed: boolean): string => (passed ? "passed" : "failed");

function problems(findings: readonly Finding[]): string {
  const [first, ...others] = findings;
  return first ? `: ${firstLine(first.message)}${others.length > 0 ? ` (and ${others.length} more)` : ""}` : "";
}

function passes(scenarios: EventOf<"check.ran">["scenarios"]): string {
  const passed = scenarios.filter(({ status }) => status === "passed").length;
  return scenarios.length > 0 ? `, ${passed} of ${plural(scenarios.length, "scenario")}` : "";
}

const SUMMARIES: { [Type in RunEvent["type"]]?: (event: EventOf<Type>) => string } = {
  "run.started": ({ kind, app }) => `${kind} ${app}`,
  "run.resumed": ({ hint }) => (hint ? `with the hint: ${hint}` : ""),
  "run.stopped": ({ status, cause }) => (cause ? `${status}: ${cause.message}` : status),
  "stage.entered": ({ stage }) => stage,
  "vision.read": ({ previous }) => (previous ? "a change to an existing app" : "a new app"),
  "change.asked": ({ text }) => text,
  "change.sorted": ({ path, summary, longerWay }) => `a ${path}: ${summary}${longerWay ? `. ${longerWay}` : ""}`,
  "change.pictured": ({ before }) => `${plural(before.length, "picture")} of the earlier version`,
  "vision.saved": ({ updated }) => (updated ? "the vision file is up to date" : "the vision file was left as it is"),
  "folder.read": ({ tree }) => plural(Object.keys(tree).length, "file"),
  "question.answered": ({ question, text }) => `${question}: ${text}`,
  "turn.asked": ({ key, chars }) => `${key}, ${plural(chars, "character")}`,
  "turn.answered": ({ key, usage }) =>
    `${key}, ${number(usage.inputTokens)} tokens in, ${number(usage.outputTokens)} out`,
  "tool.called": ({ tool, verdict }) => `${tool}: ${verdict}`,
  "action.refused": ({ tool, finding }) => `${tool} refused: ${finding.message}`,
  "file.written": ({ path, blob }) => (blob === null ? `deleted ${path}` : path),
  "command.ran": ({ program, args, exitCode, ms, note }) =>
    `exit ${exitCode} in ${number(ms)} ms: ${program} ${args.join(" ")}${note ? `. ${note}` : ""}`,
  "check.ran": ({ passed, scenarios, findings }) => `check ${verdict(passed)}${passes(scenarios)}${problems(findings)}`,
  "claim.made": ({ accepted, receipts }) => `${accepted ? "accepted" : "rejected"}: ${receipts.join(", ")}`,
  "gate.ran": ({ gate, findings }) => `${gate} ${verdict(findings.length === 0)}${problems(findings)}`,
  "judge.calibrated": ({ rubric, good, bad, passed, cached }) =>
    `${rubric} ${verdict(passed)}${cached ? " in an earlier run" : ""}: good ${good}, bad ${bad}`,
  "judge.scored": ({ judgement: { score, passed } }) =>
    score === null ? "the judge gave no usable answer" : `judged ${score.toFixed(1)} of 5, ${verdict(passed)}`,
  "attempt.started": ({ attempt, limit, role, diagnosis }) =>
    `attempt ${attempt} of ${limit} by the ${role}${diagnosis === "first" ? "" : ` (${diagnosis.replace("_", " ")})`}`,
  "attempt.ended": ({ attempt, outcome, findings, blocker }) =>
    blocker
      ? `attempt ${attempt} met a blocker: ${blocker.reason}`
      : `attempt ${attempt} ${outcome}${problems(findings)}`,
  "plan.accepted": ({ plan }) =>
    [plural(plan.requirements.length, "requirement"), plural(plan.tasks.length, "task")]
      .concat(plural(plan.assumptions.length, "assumption"))
      .join(", "),
  "plan.bounced": ({ findings }) => `sent back to the planner${problems(findings)}`,
  "blueprint.accepted": ({ blueprint: { routes, pages, bindings } }) =>
    [plural(routes.length, "route"), plural(pages.length, "page"), plural(bindings.length, "binding")].join(", "),
  "scaffold.proven": () => "the scaffold boots and typechecks",
  "scenarios.frozen": ({ ids, hidden }) => `${plural(ids.length, "scenario")} frozen, ${hidden.length} of them hidden`,
  "scenario.revealed": ({ ids }) => `shown for the repair: ${ids.join(", ")}`,
  "ruling.made": ({ by, text }) => `the ${by} ruled: ${text}`,
  "task.accepted": ({ changes, commit }) =>
    `accepted, ${plural(Object.keys(changes).length, "file")} in commit ${commit.slice(0, 7)}`,
  "task.parked": ({ cause }) => `stuck: ${cause.message}`,
  "walk.ran": ({ finished, summary, findings }) =>
    finished ? `walk-through: ${plural(findings.length, "finding")}` : `walk-through not finished: ${summary}`,
  "walk.settled": ({ outcomes }) =>
    `walk-through settled: ${outcomes.map(({ status }) => status).join(", ") || "nothing to mend"}`,
  "sabotage.ran": ({ results }) =>
    `scenarios caught ${results.filter(({ caughtBy }) => caughtBy).length} of ${plural(results.length, "deliberate break")}`,
  "review.ran": ({ items }) =>
    `review: ${items.filter((item) => item.verdict === "holds").length} of ${plural(items.length, "point")} hold`,
  "release.checked": ({ scenarios, findings }) =>
    `release checks ${verdict(findings.length === 0)}${passes(scenarios)}${problems(findings)}`,
  "release.refused": ({ findings }) => `release refused${problems(findings)}`,
  ...DEPLOY_SUMMARIES,
  "app.published": ({ commit }) => `the app's folder holds commit ${commit.slice(0, 7)}`,
};

/** An event with no summary of its own, such as one from a later version, shows its simple fields. */
function simpleFields({ seq: _seq, at: _at, type: _type, ...fields }: RunEvent): string {
  return Object.entries(fields)
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => `${name}=${String(value).replace(/^([0-9a-f]{12})[0-9a-f]{28,}$/, "$1")}`)
    .join(" ");
}

/** One line, safe for a terminal. */
export function summarise(event: RunEvent): string {
  // Each summary takes exactly the event of its key; TypeScript cannot follow that through an index.
  const summary = (SUMMARIES[event.type] ?? simpleFields) as (event: RunEvent) => string;
  const place = "task" in event && !("key" in event) ? `${event.task}: ` : "";
  return firstLine(plainText(place + summary(event)), 240);
}

export function logLine(event: RunEvent, look: Look): string {
  const when = plainText(`${String(event.seq).padStart(5)}  ${event.at.slice(11, 19)}Z`);
  return `${look.paint("quiet", when)}  ${plainText(event.type).padEnd(18)}  ${summarise(event)}`.trimEnd();
}
