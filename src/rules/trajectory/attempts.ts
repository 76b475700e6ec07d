import type { Code } from "../../domain/codes/code.ts";
import type { EventOf, RunEvent } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import { judgeOwnership } from "../code/write-policy.ts";

type Trace = { started: EventOf<"attempt.started">; events: RunEvent[] };

const WAYS_OUT = ["check", "finish", "report_blocker"];
const READING_TOOLS = ["read_file", "search_files", "look_up"];

/** A model cannot cause a breach, since each rule is enforced before it acts. */
export const breach = (code: Code, message: string): Finding => ({
  code,
  message,
  hint: "The factory let this through. Read the events with `workerwright log`, and report it as a fault in Workerwright.",
});

/** Each piece of work's attempts, in order. An attempt that started over replaces its interrupted self. */
function tracesByTask(events: readonly RunEvent[]): Trace[][] {
  const tasks = new Map<string, Map<number, Trace>>();
  for (const event of events) {
    if (!("attempt" in event)) continue;
    const attempts = tasks.get(event.task) ?? new Map<number, Trace>();
    tasks.set(event.task, attempts);
    if (event.type === "attempt.started") attempts.set(event.attempt, { started: event, events: [] });
    else attempts.get(event.attempt)?.events.push(event);
  }
  return [...tasks.values()].map((attempts) => [...attempts.values()]);
}

export const ofType = <Type extends RunEvent["type"]>(events: readonly RunEvent[], type: Type): EventOf<Type>[] =>
  events.filter((event): event is EventOf<Type> => event.type === type);

const endOf = (trace: Trace): EventOf<"attempt.ended"> | undefined => ofType(trace.events, "attempt.ended").at(-1);
const isAccepted = (trace: Trace): boolean => endOf(trace)?.outcome === "accepted";
const isBuilder = ({ started }: Trace): boolean => started.role === "engineer" || started.role === "designer";
const nameOf = ({ started }: Trace): string => `Attempt ${started.attempt} of ${started.task}`;

/** Files carry over, so every attempt of accepted work counts. A refused write changed nothing, and does not. */
export function wroteWithinBoundary(events: readonly RunEvent[]): Finding[] {
  const traces = tracesByTask(events)
    .filter((attempts) => attempts.some(isAccepted))
    .flat();
  return traces.flatMap((trace) => {
    const grant = { ...trace.started, readsLeft: 0, frozen: [], handLines: {} };
    return ofType(trace.events, "file.written")
      .filter(({ path, seq }) => judgeOwnership(grant, path).length > 0 || seq > (endOf(trace)?.seq ?? seq))
      .map(({ path }) => ({ ...breach("wrote_outside", `${nameOf(trace)} wrote ${path} without leave.`), file: path }));
  });
}

/** Only an accepted attempt claims anything: one that ended in a blocker was honest about having no proof. */
export function checkedBeforeClaiming(events: readonly RunEvent[]): Finding[] {
  return tracesByTask(events).flatMap((attempts) =>
    attempts.flatMap((trace, index) => {
      if (!isAccepted(trace)) return [];
      const history = attempts.slice(0, index + 1).flatMap((earlier) => earlier.events);
      const lack = (isBuilder(trace) ? builderLacks(trace, history) : authorLacks(trace)) ?? judgeObjects(trace);
      return lack ? [breach("accepted_unproven", `${nameOf(trace)} was accepted ${lack}.`)] : [];
    }),
  );
}

function builderLacks(trace: Trace, history: RunEvent[]): string | undefined {
  const claim = ofType(trace.events, "claim.made").at(-1);
  if (!claim?.accepted) return "with no accepted claim";
  const lastWrite = ofType(history, "file.written").at(-1)?.seq ?? 0;
  const fresh = ofType(history, "check.ran").filter(({ seq }) => seq > lastWrite);
  if (!fresh.some(({ seq }) => seq < claim.seq)) return "with no check between its last write and its claim";
  return fresh.at(-1)?.passed ? undefined : "though its last check failed";
}

function authorLacks({ events }: Trace): string | undefined {
  const passed = ofType(events, "gate.ran").some(({ findings }) => findings.length === 0);
  return passed ? undefined : "without passing its coded gates";
}

function judgeObjects({ events }: Trace): string | undefined {
  const failed = ofType(events, "judge.scored").find(({ judgement }) => !judgement.passed);
  return failed && `though it failed the ${failed.judgement.rubric} rubric`;
}

export function retriesNarrowed(events: readonly RunEvent[]): Finding[] {
  return tracesByTask(events).flatMap((attempts) =>
    attempts.flatMap((trace, index) => {
      const previous = attempts[index - 1];
      const rejection = previous && endOf(previous);
      if (rejection?.outcome !== "rejected") return [];
      const { diagnosis, tools } = trace.started;
      const firstTools = attempts[0]?.started.tools ?? [];
      const wroteNothing = rejection.findings.some(({ code }) => code === "nothing_written");
      return [
        diagnosis === "first" && "was not told why the last one failed",
        tools.some((tool) => !firstTools.includes(tool)) && "had a tool that the first attempt lacked",
        wroteNothing && READING_TOOLS.some((tool) => tools.includes(tool)) && "could read on after writing nothing",
        isBuilder(trace) && !WAYS_OUT.every((tool) => tools.includes(tool)) && "had lost a way to end honestly",
      ].flatMap((fault) => (fault ? [breach("retry_not_narrowed", `${nameOf(trace)} ${fault}.`)] : []));
    }),
  );
}
