import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { addAbortSignal } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { shortPath } from "../../operations/views/command-line.ts";
import { type Act, secondsOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation, Terminal } from "./invocation.ts";
import { renderNoTurn, renderTurn, type TurnChoices } from "./render/turn.ts";
import { mark, plural } from "./render/words.ts";

async function next(cli: Invocation, runId: string | undefined, choices: TurnChoices): Promise<number> {
  const { wait, ...filters } = choices;
  cli.show(await cli.call("turn_next", { ...filters, runId, waitSeconds: wait }), ({ run, turn }, look) =>
    turn ? renderTurn(run, turn, choices, look) : renderNoTurn(run, choices, look),
  );
  return EXIT.done;
}

/** A byte order mark decides the encoding: some shells on Windows write UTF-16. */
const decode = (bytes: Uint8Array): string =>
  new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);

async function readAnswer(terminal: Terminal, file: string): Promise<unknown> {
  try {
    const reading =
      file === "-" ? buffer(addAbortSignal(terminal.signal, terminal.stdin)) : readFile(resolve(terminal.cwd, file));
    return JSON.parse(decode(await reading));
  } catch (cause) {
    const source = file === "-" ? "standard input" : file;
    const isJsonFault = cause instanceof SyntaxError;
    throw new FactoryError("input", {
      code: isJsonFault ? "answer_not_json" : "answer_unreadable",
      message: `The answer in ${source} ${isJsonFault ? "is not JSON" : "cannot be read"}: ${messageOf(cause)}`,
      hint: 'The turn is still open. Send one JSON object, {"toolCalls": [{"name": …, "input": …}]}, with nothing around it.',
      cause,
    });
  }
}

async function answer(
  cli: Invocation,
  runId: string,
  key: string,
  flags: { file: string; agent?: string },
): Promise<number> {
  const answer = await readAnswer(cli.terminal, flags.file);
  cli.show(
    await cli.call("turn_answer", { runId, key, answer, agent: flags.agent }),
    (taken) =>
      `The answer to ${taken.key} is handed in. If the work needs more, its next turn shows what the calls did.`,
  );
  return EXIT.done;
}

async function record(cli: Invocation, runId: string, { out }: { out: string }): Promise<number> {
  cli.show(await cli.call("run_record", { runId, out }), ({ file, turns }, look) => {
    const path = shortPath(look.cwd, file);
    return `${mark(look, "done")} Wrote ${plural(turns, "turn")} to ${path}. Replay them with --model replay:${path}`;
  });
  return EXIT.done;
}

export function addRelayCommands(program: Command, act: Act): void {
  program.commandsGroup("Be the model:");
  const turn = program.command("turn").description("read and answer the turns of a run built with --model relay");
  turn
    .command("next")
    .description("wait for the next turn, and print it with how to answer")
    .argument("[run]", "the run's id (default: the latest)")
    .option("--role <roles>", "only these roles' turns, joined by commas; builder is engineer and designer")
    .option("--agent <name>", "leave out every section that this agent has seen in the turns that it answered")
    .option("--since <key>", "leave out what this turn already showed")
    .option("--wait <seconds>", "how long to wait, up to 600 (default: 50)", secondsOption)
    .action(act(next));
  turn
    .command("answer")
    .description("hand in an answer: {text?, toolCalls?: [{name, input}]}")
    .argument("<run>", "the run's id")
    .argument("<key>", "the turn's key")
    .requiredOption("--file <file>", "the answer as JSON; - reads standard input")
    .option(
      "--agent <name>",
      "who answers: a judge is calibrated once under its name, and the report says if it also built",
    )
    .action(act(answer));
  program
    .command("record")
    .description("export a run's answers, to replay them")
    .argument("<run>", "the run's id")
    .requiredOption("--out <file>", "the file to write")
    .action(act(record));
}
