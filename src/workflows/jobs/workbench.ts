import { join } from "node:path";
import type { Workbench } from "../../agents/builder-tools.ts";
import { objectMigrationsModule } from "../../cloudflare/scaffold/object-migrations.ts";
import type { Blocker } from "../../domain/events.ts";
import type { TreeChanges } from "../../domain/spec.ts";
import { migrationsOf } from "../../proof/rehearsal/migrations.ts";
import type { Subject, Trial } from "../../proof/types.ts";
import type { Due } from "../../rules/scenario/due.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { checkClaim } from "../../rules/work/evidence.ts";
import { readFolder, writeFiles } from "../../store/files/trees.ts";
import { earlierVersion } from "../app-state/earlier-version.ts";
import { previousSpec, required } from "../app-state/spec-of.ts";
import { scratchDir } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import type { Job } from "./job.ts";
import { type Mirror, openMirror } from "./mirror.ts";

/** Failed checks of the very same files after which an attempt is ended. */
const FUTILE_CHECKS = 3;

export type Bench = Workbench & {
  state: { claimed: boolean; blocker?: Blocker };
  mirror: Mirror | undefined;
  /** What the job has written, in this attempt and earlier ones. */
  written(): TreeChanges;
  /** The last check passed, and nothing has been written since. */
  stands(): boolean;
  close(): Promise<void>;
};

type Setup = { job: Job; place: { task: string; attempt: number }; subject: Subject; owns: string[]; due: Due };

export function openWorkbench(session: Session, { job, place, subject, owns, due }: Setup): Bench {
  const { journal, prover } = session;
  const work = () => required(journal.run.work.get(place.task), "attempt");
  const written = (): TreeChanges => ({
    ...work().files,
    ...Object.fromEntries(work().attempts[place.attempt - 1]?.writes.map(({ path, blob }) => [path, blob]) ?? []),
  });
  const version = (): string => JSON.stringify(Object.entries(written()).sort());
  const dueIds = due.scenarios.map(({ id }) => id);
  const earlierTables = previousSpec(journal)?.blueprint.tables.map(({ name }) => name) ?? [];
  // The release gate can reuse a scenario's result only if it comes with its pictures.
  const screenshotDir = join(scratchDir(journal), `${place.task}.pictures`);
  const failures = new Map<string, number>();
  const state: Bench["state"] = { claimed: false };
  let passedAs: string | undefined;
  let running: { version: string; trial: Trial } | undefined;

  /** The builder writes an object's migration, and the Worker runs a generated copy of it. */
  const copyMigrations = (): void =>
    writeFiles(subject.dir, objectMigrationsModule(subject.spec.blueprint, migrationsOf(readFolder(subject.dir))));

  const mirror = openMirror(session, {
    job,
    subject,
    owns,
    prepare: copyMigrations,
    version: () => (Object.keys(written()).length > 0 ? version() : undefined),
  });

  return {
    state,
    mirror,
    written,
    stands: () => passedAs === version(),
    async check() {
      // A migration is optional, so it is checked only once it exists.
      const files = owns.filter((path) => !path.startsWith("migrations/") || written()[path]);
      const upgrades =
        files.some((path) => path.startsWith("migrations/")) || due.scenarios.some(({ kind }) => kind === "upgrade");
      const previous = upgrades ? await earlierVersion(session, `${place.task}.previous`) : undefined;
      copyMigrations();
      const proof = await prover.check(subject, {
        ...due,
        scenarios: dueIds,
        files,
        pagesOnly: job.role === "designer",
        earlierTables,
        previous,
        screenshotDir,
      });
      const passed = proof.findings.length === 0;
      const scenarios = proof.scenarios.map(({ id, status }) => ({ id, status }));
      journal.append({ type: "check.ran", ...place, passed, scenarios, findings: proof.findings });
      passedAs = passed ? version() : undefined;
      if (!passed) failures.set(version(), (failures.get(version()) ?? 0) + 1);
      return { proof, repeated: (failures.get(version()) ?? 0) >= FUTILE_CHECKS };
    },
    async trial() {
      if (running?.version !== version()) {
        await running?.trial.close();
        copyMigrations();
        running = { version: version(), trial: await prover.trial(subject) };
      }
      return running.trial;
    },
    claim(receipts, turn) {
      // A scenario that the user waived is no receipt, and no lie either: the check as a whole stands in for it.
      const waived = journal.run.settings.browser
        ? []
        : due.scenarios.filter(needsBrowser).map(({ id }) => `scenario:${id}`);
      const findings = checkClaim(
        work(),
        receipts.map((receipt) => (waived.includes(receipt) ? "check" : receipt)),
        dueIds,
      );
      findings.push(...(mirror?.objections(turn) ?? []));
      state.claimed = findings.length === 0;
      journal.append({ type: "claim.made", ...place, receipts, accepted: state.claimed });
      return findings;
    },
    block(blocker) {
      state.blocker = blocker;
    },
    async close() {
      await Promise.all([running?.trial.close(), mirror?.close()]);
    },
  };
}
