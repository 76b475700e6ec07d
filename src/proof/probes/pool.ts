import type { LoadedApp, World, WorldOptions } from "../../cloudflare/sandbox/types.ts";

const MAX_IDLE = 8;

/** What a process is started with, and a reset cannot change. */
const fixedPartOf = ({ from, now, ...fixed }: WorldOptions): string => JSON.stringify(fixed);

/**
 * The same app, whose closed worlds are reset and used again, since starting a process is most of what a world costs.
 * The app's module variables survive from one use to the next.
 */
export function poolOf(app: LoadedApp): LoadedApp {
  const idle: { fixed: string; world: World }[] = [];

  async function reuse(options: WorldOptions): Promise<World | undefined> {
    const place = idle.findLastIndex(({ fixed }) => fixed === fixedPartOf(options));
    const [seat] = place < 0 ? [] : idle.splice(place, 1);
    try {
      await seat?.world.reset(options);
      return seat?.world;
    } catch {
      // Its last user crashed it, or left it looping.
      await seat?.world.close();
      return undefined;
    }
  }

  return {
    async open(options) {
      const world = (await reuse(options)) ?? (await app.open(options));
      return {
        ...world,
        async close() {
          idle.push({ fixed: fixedPartOf(options), world });
          if (idle.length > MAX_IDLE) await idle.shift()?.world.close();
        },
      };
    },
    async close() {
      await Promise.all(idle.splice(0).map(({ world }) => world.close()));
    },
  };
}
