import { APP_CODES } from "./app.ts";
import { DEPLOY_CODES } from "./deploy.ts";
import type { DocumentCode } from "./document.ts";
import { MODEL_CODES } from "./model.ts";
import { REQUEST_CODES } from "./request.ts";
import { RUN_CODES } from "./run.ts";
import { SPEC_CODES } from "./spec.ts";
import { SUPPLY_CODES } from "./supplies.ts";

/** The code of every error and finding. Programs branch on these and logs store them, so none is ever renamed. */
export const CODES = [
  ...REQUEST_CODES,
  ...SPEC_CODES,
  ...APP_CODES,
  ...MODEL_CODES,
  ...RUN_CODES,
  ...DEPLOY_CODES,
  ...SUPPLY_CODES,
] as const;

export type Code = (typeof CODES)[number] | DocumentCode;
