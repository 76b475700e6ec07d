import type { Playback } from "../scenario/playback.ts";
import { inScratchFolder } from "../tools.ts";
import { type Alteration, BREACHES_SHOWN, type Breach, tryAlterations } from "./probe.ts";
import { isAccepted, isRead } from "./transcript.ts";

/**
 * Tries each alteration on the storage as it stands now. Otherwise one that is accepted could use up a record or a
 * name, or many could run into a rate limit, and the rest would be refused without ever being looked at.
 */
export function tryApart(playback: Playback, attempts: readonly Alteration[]): Promise<Breach[]> {
  return inScratchFolder(async (from) => {
    await playback.world.snapshot(from);
    const breaches: Breach[] = [];
    let isSpoilt = false;
    const send = async (attempt: Alteration): Promise<{ found: Breach[]; status?: number }> => {
      if (isSpoilt) await playback.world.reset({ from });
      const sent = playback.traffic.length;
      const found = await tryAlterations(playback, [attempt]);
      const response = playback.traffic[sent]?.response;
      isSpoilt =
        response !== undefined && (response.status === 429 || (isAccepted(response) && !isRead(attempt.request)));
      return { found, status: response?.status };
    };
    for (const attempt of attempts) {
      const first = await send(attempt);
      const { found, status } = first.status === 429 ? await send(attempt) : first;
      breaches.push(...found);
      // With no answer, the world may have been abandoned.
      if (breaches.length >= BREACHES_SHOWN || (found.length > 0 && status === undefined)) break;
    }
    return breaches;
  });
}
