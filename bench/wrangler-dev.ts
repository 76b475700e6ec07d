import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { readAppConfig } from "../src/cloudflare/config.ts";
import { runCommand } from "../src/store/processes/commands.ts";

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Runs an app as its README says, with nothing of ours: migrations, then `wrangler dev`. `use` starts at its first answer. */
export async function underWranglerDev<Result>(cwd: string, use: (url: string) => Promise<Result>): Promise<Result> {
  for (const { binding } of readAppConfig(cwd).d1_databases) {
    const { exitCode, stderr } = await runCommand("wrangler", ["d1", "migrations", "apply", binding, "--local"], {
      cwd,
    });
    if (exitCode !== 0) throw new Error(stderr);
  }
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const done = new AbortController();
  const args = ["dev", "--ip", "127.0.0.1", "--port", String(port), "--inspector-port", "0"];
  let failure: string | undefined;
  const dev = runCommand("wrangler", args, { cwd, signal: done.signal }).then(({ stderr }) => {
    failure = stderr;
  });
  try {
    while (!(await fetch(url).catch(() => undefined))) {
      if (failure !== undefined) throw new Error(`wrangler dev ended: ${failure}`);
      await sleep(20);
    }
    return await use(url);
  } finally {
    done.abort();
    await dev;
  }
}
