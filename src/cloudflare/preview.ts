import { join } from "node:path";
import { FactoryError, messageOf } from "../domain/errors.ts";
import { readEnvFile } from "../store/settings/env-file.ts";
import { createSandbox } from "./sandbox/sandbox.ts";

export type Preview = { url: string; close(): Promise<void> };

const portTaken = (port: number | undefined): FactoryError =>
  new FactoryError("input", {
    code: "port_taken",
    message: `Port ${port} is in use.`,
    hint: "Choose another with --port.",
  });

/** Serves an app on loopback with the secrets of its `.dev.vars`. Its data stays in the app's `.wrangler` folder. */
export async function previewApp(dir: string, { port }: { port?: number | undefined } = {}): Promise<Preview> {
  const sandbox = createSandbox();
  const keepIn = join(dir, ".wrangler", "workerwright");
  try {
    const app = await sandbox.load(dir);
    const world = await app.open({ secrets: readEnvFile(join(dir, ".dev.vars")), now: Date.now(), keepIn, port });
    return { url: world.url, close: () => world.snapshot(keepIn).finally(() => sandbox.close()) };
  } catch (error) {
    await sandbox.close();
    throw messageOf(error).includes("bind(") ? portTaken(port) : error;
  }
}
