import { contentsOf } from "../../domain/catalogue.ts";
import { type DeployPlan, isIrreversible } from "../../domain/deploy.ts";
import type { ApprovalView } from "../../operations/deploy/view.ts";
import { blocks, bullets, hang, type Look, section, table } from "./render/look.ts";
import { notRunSection } from "./render/proof.ts";
import { mark, plural } from "./render/words.ts";

const short = (id: string): string => id.slice(0, 7);

const warningLines = (warnings: readonly string[], look: Look): string =>
  section(
    look,
    "Read this first",
    warnings.map((warning) => hang(look, `  ${mark(look, "warn")} `, warning)),
  );

function planBlocks(plan: ApprovalView["plan"], look: Look): string[] {
  const { account, live } = plan;
  const liveNow = live ? (live.commit ? `commit ${short(live.commit)}` : `version ${live.version}`) : "nothing";
  const facts = [
    ["Account", account.name === account.id ? account.id : `${account.name} (${account.id})`],
    ["Worker", plan.worker],
    ["Address", [...new Set([plan.url, ...plan.routes.map(({ pattern }) => pattern)])].join(", ")],
    ["Live now", liveNow],
    [plan.returnTo ? "Back to" : "Ships", isIrreversible(plan.action) ? "" : `commit ${short(plan.commit)}`],
    ["Backup", plan.backup ? `${plan.backup.dir}, taken ${plan.backup.takenAt}` : ""],
    ["Rehearsed", plan.rehearsal ?? ""],
  ].filter(([, value]) => value);
  const resources = plan.resources.map(({ action, kind, name, id }) => [
    action === "create" || action === "keep" ? action : look.paint("warn", action),
    kind,
    action === "adopt" && id !== name ? `${name} (${id})` : name,
  ]);
  return [
    table(
      look,
      facts.map(([label = "", value = ""]) => [look.paint("quiet", label), value]),
    ).join("\n"),
    section(look, "Resources", table(look, resources)),
    section(
      look,
      "Libraries",
      table(
        look,
        (plan.libraries ?? []).map((library) => [library.path, contentsOf(library)]),
      ),
    ),
    section(
      look,
      "Pending migrations",
      bullets(look, [...plan.migrations, ...plan.classMigrations.map((tag) => `Durable Objects: ${tag}`)]),
    ),
    section(
      look,
      "Missing secrets",
      table(
        look,
        plan.missingSecrets.map(({ name, purpose, optional }) => [name, optional ? `optional: ${purpose}` : purpose]),
      ),
    ),
  ];
}

const VERBS = { deploy: "Deploy", rollback: "Roll back", restore: "Restore", destroy: "Destroy" };

const title = ({ action, env }: ApprovalView["plan"], app: string): string =>
  `${VERBS[action]} ${app} ${action === "deploy" ? "to" : "in"} ${env}`;

export const renderDryRun = (plan: DeployPlan, app: string, look: Look): string =>
  blocks(
    look.paint("strong", `${title(plan, app)}: a dry run, nothing was changed`),
    warningLines(plan.warnings, look),
    ...planBlocks(plan, look),
  );

function proofBlocks({ proof }: ApprovalView, look: Look): string[] {
  if (!proof) return [];
  const { scenarios, probes, requirements } = proof;
  const open = requirements.filter(({ state }) => state !== "proven");
  return [
    section(
      look,
      "Proof",
      bullets(look, [
        `${requirements.length - open.length} of ${plural(requirements.length, "requirement")} proven`,
        `${scenarios.passed} of ${plural(scenarios.total, "scenario")} and ${probes.passed} of ${plural(probes.total, "probe")} passed`,
        ...(scenarios.skipped > 0
          ? [`${plural(scenarios.skipped, "scenario")} skipped, for want of an earlier version or a browser`]
          : []),
        ...(proof.rehearsed ? ["The upgrade from the live commit was rehearsed"] : []),
      ]),
    ),
    section(
      look,
      "Not proven by a scenario",
      table(
        look,
        open.map(({ id, state, text }) => [id, state, text]),
      ),
    ),
    notRunSection(proof.probesNotRun, look),
    section(look, "What a local run cannot prove", bullets(look, proof.notes)),
  ];
}

export function renderApproval(view: ApprovalView, look: Look): string {
  const changes = view.changedFiles.map(({ path, added, removed }) => [`+${added}`, `-${removed}`, path]);
  const amendments = view.amendments.map(({ target, ids, reason }) => `${target} ${ids.join(", ")}: ${reason}`);
  return blocks(
    look.paint("strong", title(view.plan, view.app)),
    warningLines(view.warnings, look),
    ...planBlocks(view.plan, look),
    isIrreversible(view.plan.action)
      ? ""
      : section(look, "Changes from what is live", changes.length > 0 ? table(look, changes) : ["  none"]),
    ...proofBlocks(view, look),
    section(look, "Assumptions", bullets(look, view.assumptions)),
    section(look, "Amended during the build", bullets(look, amendments)),
    look.paint("quiet", `Request ${view.digest.slice(0, 12)} of run ${view.runId}, open until ${view.expiresAt}`),
  );
}

const TONES = { "+": "good", "-": "bad", "@": "busy" } as const;

export const renderDiff = (diff: string, look: Look): string =>
  diff.replace(/^[-+@].*$/gm, (line) => look.paint(TONES[line[0] as keyof typeof TONES], line)) || "No file differs.";
