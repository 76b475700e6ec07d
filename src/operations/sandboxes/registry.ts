import type { Code } from "../../domain/codes/code.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Playground } from "./playground.ts";

type Running = Map<string, Promise<Playground>>;

const MOST_SANDBOXES = 8;

/** Sandboxes belong to whoever holds the settings: one server, or one `createFactory()`. */
const running = new WeakMap<Settings, Running>();

function runningFor(settings: Settings): Running {
  const own: Running = running.get(settings) ?? new Map();
  running.set(settings, own);
  return own;
}

const refusal = (code: Code, message: string, hint: string): FactoryError =>
  new FactoryError("input", { code, message, hint });

/** A sandbox that is already running under that name is returned as it is. */
export async function startPlayground(settings: Settings, app: string, given?: string): Promise<Playground> {
  const [{ readAppSpec, resolveAppDir }, { Playground }] = await Promise.all([
    import("../../store/app/spec.ts"),
    import("./playground.ts"),
  ]);
  const dir = resolveAppDir(settings, app);
  const spec = readAppSpec(dir);
  const name = given ?? spec.app;
  const own = runningFor(settings);
  if (!own.has(name)) {
    if (own.size >= MOST_SANDBOXES) {
      throw refusal("too_many_sandboxes", `${MOST_SANDBOXES} sandboxes are running.`, "End one with sandbox_stop.");
    }
    const opening = Playground.open(settings, name, dir, spec);
    opening.catch(() => own.delete(name));
    own.set(name, opening);
  }
  const playground = await findPlayground(settings, name);
  if (playground.dir === dir) return playground;
  throw refusal("sandbox_taken", `The sandbox ${name} runs another app.`, "Pass another name as `sandbox`.");
}

export async function findPlayground(settings: Settings, name?: string): Promise<Playground> {
  const own = runningFor(settings);
  const names = [...own.keys()];
  const found = own.get(name ?? (names.length === 1 ? names.join() : ""));
  if (found) return found;
  if (names.length === 0) throw refusal("no_sandbox", "No sandbox is running.", "Start one with sandbox_start.");
  const message = name ? `No sandbox is named ${name}.` : "Several sandboxes are running.";
  throw refusal("sandbox_unknown", message, `Pass one of these as \`sandbox\`: ${names.join(", ")}.`);
}

export async function listPlaygrounds(settings: Settings): Promise<Playground[]> {
  const results = await Promise.allSettled(runningFor(settings).values());
  return results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

export async function stopPlayground(settings: Settings, playground: Playground): Promise<void> {
  runningFor(settings).delete(playground.name);
  await playground.close();
}

export async function stopAllPlaygrounds(settings: Settings): Promise<void> {
  await Promise.all((await listPlaygrounds(settings)).map((playground) => stopPlayground(settings, playground)));
}
