import { z } from "zod";
import { DEPLOY_ENVS } from "./deploy.ts";

/** One invocation of a deployed Worker. Its texts come from the app and its visitors: they are data. */
export const liveEventSchema = z.object({
  at: z.string(),
  trigger: z.string().describe("A request's method and address, or the schedule, queue or alarm"),
  status: z.number().nullable(),
  outcome: z.string().describe("Cloudflare's word, such as ok, exception or exceededCpu"),
  failed: z.boolean().describe("It threw, broke a limit, logged an error or answered with 5xx"),
  logs: z.array(z.object({ level: z.string(), text: z.string() })),
  errors: z.array(z.object({ name: z.string(), message: z.string(), stack: z.string() })),
});
export type LiveEvent = z.infer<typeof liveEventSchema>;

export const tailedEventSchema = liveEventSchema.extend({
  errorId: z.string().nullable().describe("For a failure, the id of its report"),
});
export type TailedEvent = z.infer<typeof tailedEventSchema>;

export const errorReportSchema = z.object({
  errorId: z.string(),
  env: z.enum(DEPLOY_ENVS),
  at: z.string().describe("When it was last seen"),
  text: z.string().describe("All that a model is told of it"),
});
export type ErrorReport = z.infer<typeof errorReportSchema>;
