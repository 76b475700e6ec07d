import { badInput } from "./bad-input.ts";
import { caching } from "./caching.ts";
import { crossSite } from "./cross-site.ts";
import { fault } from "./fault.ts";
import { forgedToken } from "./forged-token.ts";
import { growth } from "./growth.ts";
import { guard } from "./guard.ts";
import { hibernation } from "./hibernation.ts";
import { leak } from "./leak.ts";
import { limit } from "./limit.ts";
import { longValue } from "./long-value.ts";
import { lostUpdate } from "./lost-update.ts";
import { markup } from "./markup.ts";
import { message } from "./message.ts";
import { foreignId, outsider } from "./outsider.ts";
import { PAGE_PROBE_KINDS } from "./pages/kinds.ts";
import { password } from "./password.ts";
import { passwordHash } from "./password-hash.ts";
import type { ProbeKind } from "./probe.ts";
import { race } from "./race.ts";
import { redirect } from "./redirect.ts";
import { refusedWrite } from "./refused-write.ts";
import { restart } from "./restart.ts";
import { revoked } from "./revoked.ts";
import { role } from "./role.ts";
import { unaskedField } from "./unasked-field.ts";
import { unsetSecret } from "./unset-secret.ts";
import { wildcard } from "./wildcard.ts";

/** Those that a page's own files can fail. */
export const BROWSER_PROBE_KINDS: readonly ProbeKind[] = [markup, ...PAGE_PROBE_KINDS];

/** Probes start in this order. Those that use the browser are first, since they would otherwise be left running alone. */
export const PROBE_KINDS: readonly ProbeKind[] = [
  ...BROWSER_PROBE_KINDS,
  growth,
  guard,
  unsetSecret,
  password,
  revoked,
  role,
  outsider,
  foreignId,
  crossSite,
  redirect,
  badInput,
  message,
  limit,
  wildcard,
  race,
  lostUpdate,
  restart,
  hibernation,
  fault,
  refusedWrite,
  unaskedField,
  longValue,
  forgedToken,
  passwordHash,
  caching,
  leak,
];
