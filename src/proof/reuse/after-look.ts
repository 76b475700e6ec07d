import { layout } from "../probes/pages/layout.ts";
import type { ProbeContext, Probed } from "../probes/probe.ts";
import { type Probing, runProbes } from "../probes/probes.ts";
import type { Transcript } from "../probes/transcript.ts";
import type { AppUnderTest } from "../tools.ts";

/**
 * The probes' results for an app whose pages have changed only in styling and labels, or undefined for any other. Either
 * can spoil a layout, so that alone is measured anew, on these transcripts.
 */
export async function probeAfterLook(
  underTest: AppUnderTest,
  context: Omit<ProbeContext, "transcripts">,
  transcripts: Transcript[],
  probing: Probing,
): Promise<Probed | undefined> {
  const earlier = probing.reuse?.probedBeforeLook();
  if (!earlier) return undefined;
  const stands = ({ kind }: { kind: string }): boolean =>
    kind !== layout.name && probing.kinds.some(({ name }) => name === kind);
  const measured = await runProbes(underTest, { ...context, transcripts }, { kinds: [layout], costly: "never" });
  const standing = earlier.probes.filter(stands);
  probing.reuse?.reused.probes.push(...standing.map(({ id }) => id));
  const place = ({ kind }: { kind: string }): number => probing.kinds.findIndex(({ name }) => name === kind);
  return {
    findings: measured.findings,
    probes: [...standing, ...measured.probes].sort((a, b) => place(a) - place(b)),
    probesNotRun: [...earlier.probesNotRun.filter(stands), ...measured.probesNotRun],
  };
}
