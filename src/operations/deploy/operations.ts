import { z } from "zod";
import { envNameSchema } from "../../domain/ids.ts";
import type { Journal } from "../../domain/journal.ts";
import { lockApp } from "../../store/runs/locks.ts";
import { readRun } from "../../store/runs/runs.ts";
import { approve, reject } from "../../workflows/deploy/decide.ts";
import { defineOperation, type OperationContext } from "../define.ts";
import { detach } from "../driving/detach.ts";
import { drive } from "../driving/drive.ts";
import { takeJournal } from "../runs/take-journal.ts";
import { appInput, detachInput, latestRunInput, runIdInput } from "../schemas.ts";
import { runView, runViewSchema } from "../views/run-view.ts";
import { backupInput, browserInput, envInput, findApp, request, requestInput, requestOutput } from "./request.ts";
import { approvalView, approvalViewSchema } from "./view.ts";

/** Cloudflare's limit for one variable. */
const SECRET_BYTES = 5 * 1024;

const rehearseInput = backupInput
  .optional()
  .describe("A backup's name. The migrations first run on a local copy of it");
const domainInput = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^(?=.{1,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}$/,
    "give a host name alone, like notes.example.com",
  )
  .refine((host) => !host.endsWith(".workers.dev"), "the Worker gets its workers.dev address by itself")
  .optional()
  .describe("A custom domain to serve it at, in a zone of the account. It needs a person's approval in staging too");
const byInput = z.string().trim().min(1).max(200).describe("Who decided, and where");
const secretValue = z
  .string()
  .refine((value) => Buffer.byteLength(value) <= SECRET_BYTES, "a secret may hold at most 5 KB");
const secretsInput = z
  .record(envNameSchema, secretValue)
  .default({})
  .describe("Values of the missing secrets. Never logged");

/** `decide` says whether the run goes on. */
async function decided(runId: string, context: OperationContext, decide: (journal: Journal) => boolean) {
  const journal = await takeJournal(runId, context);
  let goesOn = false;
  try {
    goesOn = decide(journal);
  } finally {
    if (!goesOn) journal.close();
  }
  return goesOn ? drive(journal, context) : runView(journal, context.settings);
}

export const deployOperations = {
  deploy_request: defineOperation({
    description:
      "USE WHEN a built app should go live on Cloudflare. Staging deploys at once. Production proves the app again and " +
      "waits for a person, who alone can approve it. DO NOT USE WHEN a deploy has only stopped part way: use run_resume.",
    input: requestInput.extend({ domain: domainInput, rehearse: rehearseInput }),
    output: requestOutput,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    run: (input, context) => request("deploy", input, context),
  }),

  rollback_request: defineOperation({
    description:
      "USE WHEN the live release is bad and the one before it should serve again. Data does not go back. Production " +
      "waits for a person's approval. DO NOT USE WHEN a deploy failed its live check: it has rolled itself " +
      "back, as run_status shows.",
    input: requestInput,
    output: requestOutput,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    run: (input, context) => request("rollback", input, context),
  }),

  restore_request: defineOperation({
    description:
      "USE WHEN a deployed app's data should be replaced by a backup's. It waits for a person's approval in any " +
      "environment, and backs up what is there first. DO NOT USE WHEN only the code is bad: use rollback_request.",
    input: requestInput.omit({ browser: true }).extend({ backup: backupInput }),
    output: requestOutput,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    run: (input, context) => request("restore", input, context),
  }),

  destroy_request: defineOperation({
    description:
      "USE WHEN a deployed app should be taken off Cloudflare, with its data. It waits for a person's approval in any " +
      "environment, and takes a backup first. DO NOT USE WHEN only the last release is bad: use rollback_request.",
    input: requestInput.omit({ browser: true }),
    output: requestOutput,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    run: (input, context) => request("destroy", input, context),
  }),

  deploy_staging: defineOperation({
    description:
      "USE WHEN a person deploys to staging and has values for its missing secrets. " +
      "DO NOT USE WHEN there are none to give: use deploy_request.",
    input: z.object({ app: appInput, secrets: secretsInput, browser: browserInput, rehearse: rehearseInput }),
    output: requestOutput,
    caller: "human",
    readOnly: false,
    destructive: true,
    run: ({ secrets, ...input }, context) =>
      request("deploy", { ...input, env: "staging", dryRun: false, detach: false }, context, secrets),
  }),

  deploy_approval: defineOperation({
    description:
      "USE WHEN you want to read what a person is asked to approve, and whether they have. It approves nothing. " +
      "DO NOT USE WHEN no deploy has been requested: use deploy_request with dryRun.",
    input: z.object({ runId: latestRunInput, diff: z.boolean().default(false).describe("Include the whole patch") }),
    output: approvalViewSchema,
    caller: "anyone",
    readOnly: true,
    destructive: false,
    run: ({ runId, diff }, { settings }) => approvalView(readRun(settings, runId), { diff }),
  }),

  deploy_approve: defineOperation({
    description:
      "USE WHEN a person has read a request and typed the app's name. The deploy then runs in this process, or in a " +
      "background one that gets the secrets in memory. DO NOT USE WHEN anyone but that person is answering: " +
      "deploy_approval only reads the request.",
    input: z.object({
      runId: runIdInput,
      digest: z.string().min(1).describe("Of the request that the person was shown"),
      typedName: z.string().describe("What the person typed"),
      by: byInput,
      secrets: secretsInput,
      detach: detachInput,
    }),
    output: runViewSchema,
    caller: "human",
    readOnly: false,
    destructive: true,
    run: (input, context) =>
      input.detach
        ? detach("deploy_approve", input, context)
        : decided(input.runId, context, (journal) => approve(journal, input)),
  }),

  deploy_reject: defineOperation({
    description:
      "USE WHEN a person turns a request down. One whose time has run out is logged as expired instead. " +
      "DO NOT USE WHEN a deploy is under way: use run_cancel.",
    input: z.object({
      runId: latestRunInput,
      digest: z.string().min(1).optional().describe("Of the request that the person was shown"),
      by: byInput,
      reason: z.string().trim().max(2000).optional(),
    }),
    output: runViewSchema,
    caller: "human",
    readOnly: false,
    destructive: true,
    run: (input, context) =>
      decided(readRun(context.settings, input.runId).id, context, (journal) => {
        reject(journal, input);
        return false;
      }),
  }),

  secret_set: defineOperation({
    description:
      "USE WHEN a person gives a deployed app a new value for a secret. It takes effect at once. " +
      "DO NOT USE WHEN the app is not deployed yet: use deploy_request, which asks for them.",
    input: z.object({
      app: appInput,
      env: envInput,
      name: envNameSchema,
      value: secretValue.min(1, "the value is empty"),
    }),
    output: z.object({ app: z.string(), env: envInput, name: z.string(), worker: z.string() }),
    caller: "human",
    readOnly: false,
    destructive: true,
    async run({ env, name, value, ...input }, context) {
      const { app, appDir } = await findApp(input.app, context);
      const { setSecret } = await import("../../cloudflare/deploy/secret.ts");
      const unlock = lockApp(context.settings, { kind: "deploy", app, appDir });
      return { app, env, name, worker: await setSecret({ appDir, env, name, value }, context).finally(unlock) };
    },
  }),
};
