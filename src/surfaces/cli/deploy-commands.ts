import { type Command, Option } from "commander";
import { DEPLOY_ENVS, type DeployEnv, isIrreversible } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { ApprovalView } from "../../operations/deploy/view.ts";
import type { OutputOf } from "../../operations/table.ts";
import { person } from "../human/person.ts";
import type { Act } from "./act.ts";
import { conclude } from "./conclude.ts";
import { renderApproval, renderDiff, renderDryRun } from "./deploy-render.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { mark } from "./render/words.ts";
import { plainData, plainText } from "./sanitize.ts";

export type RequestFlags = { env: DeployEnv; dryRun?: boolean };
type DeployFlags = RequestFlags & { domain?: string; rehearse?: string };

const prompts = () => import("./deploy-prompt.ts");

export async function finish(cli: Invocation, app: string, { run, plan }: OutputOf<"deploy_request">): Promise<number> {
  if (!run) {
    cli.show(plan, (shown, look) => (shown ? renderDryRun(shown, plainText(app), look) : ""));
    return EXIT.done;
  }
  // Where no approval shows them, the warnings are given here.
  if (run.status === "deployed")
    for (const line of [plan?.rehearsal ?? [], plan?.warnings ?? []].flat()) cli.note(line);
  return conclude(cli, run);
}

async function deploy(cli: Invocation, app: string, { env, dryRun, domain, rehearse }: DeployFlags): Promise<number> {
  const input = { app, rehearse, browser: cli.browser };
  if (env === "production" || dryRun || domain !== undefined || !cli.isInteractive()) {
    return finish(cli, app, await cli.call("deploy_request", { ...input, env, dryRun, domain }));
  }
  const { plan } = await cli.call("deploy_request", { app, env, dryRun: true });
  const { askSecrets, openPrompt } = await prompts();
  const prompt = openPrompt(cli.terminal);
  const secrets = plan && (await askSecrets(prompt, cli.terminal, plan).finally(prompt.close));
  if (!secrets) return EXIT.interrupted;
  return finish(cli, app, await cli.call("deploy_staging", { ...input, secrets }));
}

async function rollback(cli: Invocation, app: string, flags: RequestFlags): Promise<number> {
  return finish(cli, app, await cli.call("rollback_request", { app, ...flags }));
}

/** Undefined when the person leaves the request open. */
async function askToApprove({ terminal, errLook }: Invocation, view: ApprovalView) {
  const { askSecrets, openPrompt } = await prompts();
  const shown = plainData(view);
  terminal.err.line(`${renderApproval(shown, errLook)}\n`);
  const { action, env } = shown.plan;
  const choices = isIrreversible(action) ? `${action} ${env},` : "approve, ? to read the diff,";
  const prompt = openPrompt(terminal);
  try {
    for (;;) {
      const typedName = (await prompt.ask(`Type ${shown.app} to ${choices} or Enter to leave it: `))?.trim();
      if (!typedName) return undefined;
      if (typedName === "?") terminal.err.line(renderDiff(shown.diff, errLook));
      else {
        const secrets = typedName === view.app ? await askSecrets(prompt, terminal, view.plan) : {};
        return secrets && { typedName, secrets };
      }
    }
  } finally {
    prompt.close();
  }
}

async function approve(cli: Invocation, runId: string | undefined): Promise<number> {
  if (!cli.terminal.stdin.isTTY || !cli.terminal.err.stream.isTTY) {
    throw new FactoryError("input", {
      code: "terminal_required",
      message: "Only a person at a terminal can approve a deploy, and this is not a terminal.",
      hint: "Run `workerwright approve` yourself, with nothing piped in. No flag or variable stands in for that.",
    });
  }
  const view = await cli.call("deploy_approval", { runId, diff: true });
  const decision = { runId: view.runId, digest: view.digest, by: `${person()} at a terminal` };
  // A request that is not open takes no answer. The operation says why, and logs a time-out.
  const answer = view.state === "waiting" ? await askToApprove(cli, view) : { typedName: "" };
  if (answer) return conclude(cli, await cli.call("deploy_approve", { ...decision, ...answer }));
  cli.note("Nothing was approved.");
  return conclude(cli, await cli.call("run_status", { runId: view.runId }));
}

async function reject(cli: Invocation, runId: string | undefined, { reason }: { reason?: string }): Promise<number> {
  return conclude(cli, await cli.call("deploy_reject", { runId, by: `${person()} on the command line`, reason }));
}

async function setSecret(cli: Invocation, app: string, name: string, { env }: RequestFlags): Promise<number> {
  const value = await (await prompts()).readSecret(cli.terminal, name);
  const result = await cli.call("secret_set", { app, name, env, value });
  cli.show(result, (shown, look) => `${mark(look, "done")} ${shown.name} is set on ${shown.worker}`);
  return EXIT.done;
}

export const APP = ["<app>", "the app's name or folder"] as const;
const RUN = ["[run]", "the run's id (default: the latest)"] as const;
export const DRY_RUN = ["--dry-run", "show the plan and change nothing"] as const;
export const envOption = (): Option =>
  new Option("--env <env>", "the environment").choices(DEPLOY_ENVS).makeOptionMandatory();

export function addDeployCommands(program: Command, act: Act): void {
  program.commandsGroup("Ship:");
  program
    .command("deploy")
    .description("deploy an app to Cloudflare; production waits for approval")
    .argument(...APP)
    .addOption(envOption())
    .option("--domain <host>", "also serve it at this domain, whose zone is on the account")
    .option("--rehearse <backup>", "first run its migrations on a local copy of this backup")
    .option(...DRY_RUN)
    .action(act(deploy));
  program
    .command("approve")
    .description("read a waiting deploy, restore or destroy and approve it, at a terminal")
    .argument(...RUN)
    .action(act(approve));
  program
    .command("reject")
    .description("turn a waiting deploy down")
    .argument(...RUN)
    .option("--reason <text>", "why, for the log")
    .action(act(reject));
  program
    .command("rollback")
    .description("put the release before the live one back; data stays")
    .argument(...APP)
    .addOption(envOption())
    .option(...DRY_RUN)
    .action(act(rollback));
  program
    .command("secret")
    .description("set a deployed app's secret")
    .command("set")
    .description("set a secret, from a hidden prompt or standard input")
    .argument(...APP)
    .argument("<name>", "the secret's name")
    .addOption(envOption())
    .action(act(setSecret));
}
