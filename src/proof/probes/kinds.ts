import { badInput } from "./bad-input.ts";
import { crossSite } from "./cross-site.ts";
import { guard } from "./guard.ts";
import { hibernation } from "./hibernation.ts";
import { leak } from "./leak.ts";
import { markup } from "./markup.ts";
import { outsider } from "./outsider.ts";
import type { ProbeKind } from "./probe.ts";
import { race } from "./race.ts";
import { restart } from "./restart.ts";
import { unsetSecret } from "./unset-secret.ts";

/** Probes start in this order. Markup is first, since it uses the browser and would otherwise be left running alone. */
export const PROBE_KINDS: readonly ProbeKind[] = [
  markup,
  guard,
  unsetSecret,
  outsider,
  crossSite,
  badInput,
  race,
  restart,
  hibernation,
  leak,
];
