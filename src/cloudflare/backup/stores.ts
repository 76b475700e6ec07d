import { FactoryError } from "../../domain/errors.ts";
import type { Account } from "../deploy/account.ts";
import type { Store } from "../live/deployment.ts";

/** A store on the account, and its file in a backup. */
export type StoreJob = { account: Account; store: Store; file: string; signal?: AbortSignal };

/** `count` is of rows, keys or objects. `notes` say what the file does not hold. */
export type Saved = { count: number; tables?: Record<string, number>; notes: string[] };

export const incomplete = ({ name }: Store, why: string): FactoryError =>
  new FactoryError("unavailable", {
    code: "restore_incomplete",
    message: `${name} is not restored in full: ${why}.`,
    hint: "Try again.",
  });
