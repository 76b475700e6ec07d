import { readFileSync } from "node:fs";
import { Command } from "commander";
import { packagePath } from "../../domain/package-root.ts";
import { launcherOf } from "../../operations/views/command-line.ts";
import type { Act } from "./act.ts";
import { addAppCommands } from "./app-commands.ts";
import { addAppsCommand } from "./apps-command.ts";
import { addBuildCommands } from "./build-commands.ts";
import { addChangeCommands } from "./change-commands.ts";
import { addCheckCommands } from "./check-commands.ts";
import { addCleanCommand } from "./clean-command.ts";
import { addDeployCommands } from "./deploy-commands.ts";
import type { Terminal } from "./invocation.ts";
import { addLiveCommands } from "./live-commands.ts";
import { addMcpCommands } from "./mcp-commands.ts";
import { addReadCommands } from "./read-commands.ts";
import { addRelayCommands } from "./relay-commands.ts";
import { addSteerCommands } from "./steer-commands.ts";
import { addUiCommands } from "./ui-commands.ts";

/** In the order of the help. These files load on every start, so they import the operations only as types. */
const COMMAND_GROUPS = [
  addBuildCommands,
  addChangeCommands,
  addReadCommands,
  addUiCommands,
  addSteerCommands,
  addCleanCommand,
  addAppCommands,
  addDeployCommands,
  addAppsCommand,
  addLiveCommands,
  addRelayCommands,
  addMcpCommands,
  addCheckCommands,
];

const EXIT_CODES = `
Exit codes: 0 done; 1 stuck, rejected, cancelled or a failed check; 2 bad input;
3 waiting for a person; 4 a model or the environment is unavailable.`;

export function createProgram({ env, out }: Terminal, act: Act): Command {
  const manifest = JSON.parse(readFileSync(packagePath("package.json"), "utf8")) as Record<string, string>;
  const program = new Command(launcherOf(env))
    .description(manifest.description ?? "")
    .option("--json", "print one JSON value on stdout")
    .option("--verbose", "print diagnostics on stderr")
    .option("--no-browser", "waive the checks that need a browser")
    .version(manifest.version ?? "", "-V, --version", "print the version")
    .helpOption("-h, --help", "show the help")
    .helpCommand(false)
    .addHelpText("after", EXIT_CODES)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => `${command.name()} ${usageOf(command)}` })
    // Usage errors are thrown, and shown like every other error.
    .configureOutput({ writeOut: out.write, writeErr: () => {} })
    .exitOverride();
  for (const addCommands of COMMAND_GROUPS) addCommands(program, act);
  return program;
}

function usageOf(command: Command): string {
  if (command.commands.length > 0) return command.commands.map((each) => each.name()).join("|");
  return command.registeredArguments.map((each) => (each.required ? `<${each.name()}>` : `[${each.name()}]`)).join(" ");
}
