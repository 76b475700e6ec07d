import { z } from "zod";
import { DEPLOY_ENVS } from "../../domain/deploy.ts";
import { faultSchema } from "../schemas.ts";
import { runViewSchema } from "../views/run-view.ts";

export const appViewSchema = z.object({
  app: z.string(),
  appDir: z.string(),
  state: z
    .enum(["proven", "edited", "unfinished", "damaged"])
    .describe(
      "edited: changed by hand, or copied without its history, since the last build or deploy proved it. unfinished: its first build is not over",
    ),
  problem: faultSchema.nullable().describe("Why it is damaged"),
  latestRun: runViewSchema.pick({ id: true, kind: true, status: true }).nullable(),
  live: z.array(
    z.object({
      env: z.enum(DEPLOY_ENVS),
      account: z.string(),
      worker: z.string(),
      url: z.string().nullable(),
      commit: z.string(),
      deployedAt: z.string(),
      checked: z.boolean().describe("It passed its live check"),
      behind: z.number().nullable().describe("Commits to the app since. Null when this history lacks the live one"),
    }),
  ),
});
export type AppView = z.infer<typeof appViewSchema>;
