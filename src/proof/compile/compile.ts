import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Files } from "../../domain/spec.ts";
import { writeFiles } from "../../store/files/trees.ts";
import { type CommandListener, runCommand } from "../../store/processes/commands.ts";
import { accountOf, type Diagnostic, hintFor, parseDiagnostics, type Side } from "./diagnostics.ts";
import { envReads, isInComment, surroundingsOf, type Unit, unitsOf } from "./units.ts";

/** One side of an app. `declarations` are `.d.ts` files; `envNames` is all that `env` holds; libraries may define `globals`. */
export type Compilation = {
  side: Side;
  files: Files;
  declarations?: Files;
  envNames?: readonly string[];
  globals?: readonly string[];
};

const MAX_REMEMBERED = 200;
const remembered = new Map<string, Finding[]>();

/** The mistakes in one side's scripts. A side that has been seen before is not compiled again. */
export async function compile(compilation: Compilation, onCommand?: CommandListener): Promise<Finding[]> {
  const key = createHash("sha256").update(JSON.stringify(compilation)).digest("hex");
  const findings = remembered.get(key) ?? (await findMistakes(compilation, onCommand));
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, findings);
  return findings;
}

async function findMistakes(compilation: Compilation, onCommand?: CommandListener): Promise<Finding[]> {
  const { side, files, envNames } = compilation;
  const { units, faults } = unitsOf(files);
  // Behind a syntax error, the compiler's other findings are noise.
  if (faults.length > 0)
    return faults.map(({ file, error }) =>
      mistake(file, `${file}: ${error}`, "Correct the syntax at that line and column."),
    );
  if (units.length === 0) return [];

  const around = surroundingsOf(side, units, compilation.globals);
  // The command is logged only once it is known what its complaints come to.
  const commands: Parameters<CommandListener>[0][] = [];
  const diagnostics = await runCompiler(compilation, units, (ran) => commands.push(ran)).catch((error) => {
    for (const ran of commands) onCommand?.(ran);
    throw error;
  });
  const mistakes = new Set<Diagnostic>();
  const findings = units.flatMap((unit) => {
    const strays = envNames ? envReads(unit).filter(({ name }) => !envNames.includes(name)) : [];
    const own = diagnostics.filter(
      ({ file, line, column, text }) =>
        file === unit.name &&
        !isInComment(unit, line, column) &&
        !strays.some((stray) => stray.line === line && text.startsWith(`Property '${stray.name}'`)),
    );
    return [
      ...strays.map(({ name, line }) =>
        mistake(
          unit.file,
          quoteLine(unit, line, `env has no ${name}.`),
          `It has: ${envNames?.join(", ")}. If you need another, report a blocker.`,
        ),
      ),
      ...own.flatMap((diagnostic) => {
        const hint = hintFor(diagnostic, around);
        if (hint) mistakes.add(diagnostic);
        return hint ? [mistake(unit.file, quoteLine(unit, diagnostic.line, diagnostic.text), hint)] : [];
      }),
    ];
  });
  const note = accountOf(diagnostics, mistakes);
  for (const ran of commands) onCommand?.({ ...ran, ...(note && { note }) });
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}

const mistake = (file: string, message: string, hint: string): Finding => ({
  code: "compile_error",
  message,
  hint,
  file,
});

const quoteLine = ({ file, text }: Unit, line: number, what: string): string =>
  `${file}:${line} ${what.slice(0, 300)}\n    ${text.split("\n")[line - 1]?.trim().slice(0, 160)}`;

/** Works on a copy, so that no tsconfig, package or link in or above the app can sway the result. */
async function runCompiler(
  { side, declarations = {} }: Compilation,
  units: Unit[],
  onCommand?: CommandListener,
): Promise<Diagnostic[]> {
  const sources = { ...declarations, ...Object.fromEntries(units.map(({ name, text }) => [name, text])) };
  const dir = mkdtempSync(join(tmpdir(), "workerwright-tsc-"));
  try {
    const tsconfig = JSON.stringify(tsconfigFor(side, Object.keys(sources)));
    writeFiles(dir, { ...sources, "package.json": '{"type":"module"}', "tsconfig.json": tsconfig });
    const args = ["--project", "tsconfig.json", "--pretty", "false"];
    const { exitCode, stdout, stderr } = await runCommand("tsc", args, { cwd: dir, onCommand });
    const diagnostics = parseDiagnostics(stdout).filter(({ file }) => Object.hasOwn(sources, file));
    if (exitCode === 0 || (exitCode !== null && diagnostics.length > 0)) {
      // The copy's path would differ from run to run.
      return diagnostics.map((found) => ({
        ...found,
        text: found.text.replace(/"[^"]*workerwright-tsc-[^/]*\//g, '"'),
      }));
    }
    throw new FactoryError("unavailable", {
      code: "compiler_failed",
      message: `The TypeScript compiler did not finish: ${(stderr || stdout).trim().slice(0, 500)}`,
      hint: "Run `workerwright doctor`, then try again.",
    });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function tsconfigFor(side: Side, files: string[]): object {
  const compilerOptions = {
    allowJs: true,
    checkJs: true,
    noEmit: true,
    strict: true,
    useUnknownInCatchVariables: false,
    skipLibCheck: true,
    target: "esnext",
    module: "nodenext",
    types: [],
  };
  if (side === "browser") {
    return { compilerOptions: { ...compilerOptions, lib: ["esnext", "dom"], paths: { "/*": ["./public/*"] } }, files };
  }
  const workersTypes = dirname(createRequire(import.meta.url).resolve("@cloudflare/workers-types/package.json"));
  return {
    compilerOptions: { ...compilerOptions, lib: ["esnext"] },
    files: [join(workersTypes, "index.d.ts"), ...files],
  };
}
