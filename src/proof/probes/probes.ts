import { allEnded } from "../../domain/all-ended.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import type { ProbeResult, Proof } from "../../domain/proof.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { labelled, logSection } from "../report.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { badInputProbes } from "./bad-input.ts";
import { crossSiteProbes } from "./cross-site.ts";
import { guardProbes } from "./guard.ts";
import { hibernationProbes } from "./hibernation.ts";
import { leakProbes } from "./leak.ts";
import { markupProbes } from "./markup.ts";
import { outsiderProbes } from "./outsider.ts";
import { BREACHES_SHOWN, type Breach, type Outcome, type Probe, type ProbeContext, type ProbeKind } from "./probe.ts";
import { raceProbes } from "./race.ts";
import { restartProbes } from "./restart.ts";
import { unsetSecretProbes } from "./unset-secret.ts";

const KINDS: Record<ProbeKind, { derive(context: ProbeContext): Probe[]; rule: string; remedy: string }> = {
  // First, since it is the slowest: it alone uses the browser.
  markup: {
    derive: markupProbes,
    rule: "Markup and SQL in what people type stay text.",
    remedy:
      "Store text as typed, through bound parameters. Show it with textContent or the html template, never innerHTML.",
  },
  guard: {
    derive: guardProbes,
    rule: "A guarded route refuses missing and wrong credentials.",
    remedy: "Make the guard compare the whole credential, and refuse anything else with one of the scheme's statuses.",
  },
  unset_secret: {
    derive: unsetSecretProbes,
    rule: "While a secret is unset, nobody gets in.",
    remedy: "Compare with matchesSecret(given, secret), which matches nothing when the secret is unset.",
  },
  outsider: {
    derive: outsiderProbes,
    rule: "A signed-in outsider cannot read or change the records of another user or tenant.",
    remedy: "Check that the caller may use every id in the path, and put the owner or tenant in each query's WHERE.",
  },
  cross_site: {
    derive: crossSiteProbes,
    rule: "Another site cannot make changes with a user's cookie.",
    remedy: "Set the cookie with SameSite=Lax, or refuse a change when isCrossSite(request).",
  },
  bad_input: {
    derive: badInputProbes,
    rule: "Bad input never causes a 5xx or shows internals.",
    remedy:
      "Check presence, form and length before use, also of path parameters and query values, and answer with a 4xx.",
  },
  race: {
    derive: raceProbes,
    rule: "Requests at the same moment end as they would one after another.",
    remedy:
      "Decide in one statement: INSERT … ON CONFLICT DO NOTHING, or UPDATE … WHERE the condition holds, then read meta.changes.",
  },
  restart: {
    derive: restartProbes,
    rule: "What was written is still there after a restart.",
    remedy: "Write it to storage, and await that. Module variables and an object's fields do not last.",
  },
  hibernation: {
    derive: hibernationProbes,
    rule: "Open sockets go on working after their Durable Object has slept.",
    remedy:
      "Find sockets with ctx.getWebSockets(), and keep what belongs to one with serializeAttachment. Fields do not last.",
  },
  leak: {
    derive: leakProbes,
    rule: "Secrets and sensitive fields stay out of answers and logs, and passwords are not stored as typed.",
    remedy: "Name the fields that you send or log, never whole rows, bodies or headers. Store only a password's hash.",
  },
};

const idOf = ({ kind, subject }: Probe): string => `${kind.replace("_", "-")}-${subject}`;

async function outcomeOf({ run }: Probe, { underTest }: ProbeContext): Promise<Outcome> {
  if (typeof run !== "function") return run;
  try {
    return await underTest.queue(run);
  } catch (error) {
    if (error instanceof FactoryError && error.kind === "failed") {
      return {
        breaches: [{ change: "its requests", expected: "a Worker that goes on", actual: error.message }],
        held: "",
      };
    }
    if (!(error instanceof ScenarioFailed)) throw error;
    return { notRun: `its replay stopped at step ${error.failure.step} (${clip(error.failure.summary, 160)})` };
  }
}

const breachLines = ({ change, request, expected, actual }: Breach): string[] => [
  `* ${change}`,
  ...[...labelled("Request", request, 600), ...labelled("Expected", expected), ...labelled("Actual", actual, 500)].map(
    (line) => `  ${line}`,
  ),
];

function findingOf(probe: Probe, { breaches, scenario }: Extract<Outcome, { breaches: unknown }>): Finding {
  const { rule, remedy } = KINDS[probe.kind];
  const shown = breaches.slice(0, BREACHES_SHOWN);
  return {
    code: "probe_failed",
    message: [
      `Probe ${idOf(probe)} failed${scenario ? `, starting from the scenario ${scenario.id}` : ""}. ${rule}`,
      ...shown.flatMap(breachLines),
      ...logSection([...new Set(shown.flatMap(({ log }) => log ?? []))]),
    ].join("\n"),
    hint: `${remedy} If the vision wants what the app does now, say so with report_blocker, kind probe_wrong.`,
    requirements: scenario?.covers ?? [],
    ...(scenario && { scenario: scenario.id }),
    ...(probe.route && { route: probe.route }),
    ...(shown[0]?.file && { file: shown[0].file }),
  };
}

/** Runs every probe that the blueprint calls for on the routes with these ids. */
export async function runProbes(
  setup: Omit<ProbeContext, "routes"> & { routes: readonly string[] },
): Promise<Pick<Proof, "findings" | "probes" | "notes">> {
  const context = { ...setup, routes: setup.underTest.blueprint.routes.filter(({ id }) => setup.routes.includes(id)) };
  const derived = Object.values(KINDS).flatMap(({ derive }) => derive(context));
  const ran = await allEnded(derived.map(async (probe) => ({ probe, outcome: await outcomeOf(probe, context) })));
  const findings: Finding[] = [];
  const probes: ProbeResult[] = [];
  const notes: string[] = [];
  for (const { probe, outcome } of ran) {
    if ("notRun" in outcome) {
      notes.push(`The probe ${idOf(probe)} did not run: ${outcome.notRun}.`);
      continue;
    }
    const passed = outcome.breaches.length === 0;
    const detail = passed ? outcome.held : [...new Set(outcome.breaches.map(({ change }) => change))].join("; ");
    probes.push({ id: idOf(probe), kind: probe.kind, ...(probe.route && { route: probe.route }), passed, detail });
    if (!passed) findings.push(findingOf(probe, outcome));
  }
  return { findings, probes, notes };
}
