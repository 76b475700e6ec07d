import type { Command } from "commander";
import type { AppView } from "../../operations/live/schemas.ts";
import type { Act } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { everyItem } from "./paging.ts";
import { blocks, type Look, table } from "./render/look.ts";
import { duration, faultLines, mark, plural, stateWord } from "./render/words.ts";

const STATE_WORDS = {
  proven: "proven",
  edited: "edited or copied since it was proven",
  unfinished: "not built yet",
  damaged: "damaged",
};

function liveRow({ env, url, worker, commit, deployedAt, checked, behind }: AppView["live"][number], look: Look) {
  const distance =
    behind === null ? "not in this history" : behind ? `${plural(behind, "commit")} behind` : "up to date";
  const facts = [
    `${commit.slice(0, 7)}, deployed ${duration(Date.now() - Date.parse(deployedAt))} ago`,
    behind === 0 ? distance : look.paint("warn", distance),
    ...(checked ? [] : [look.paint("bad", "has not passed its live check")]),
  ];
  return [env, url ?? worker, facts.join(", ")];
}

function renderApp({ app, state, problem, latestRun, live }: AppView, look: Look): string {
  const run = latestRun ? `; latest run ${latestRun.id} is ${stateWord(look, latestRun.status)}` : "";
  const rows = live.map((each) => liveRow(each, look));
  return [
    `${mark(look, state === "proven" ? state : "warn")} ${look.paint("strong", app)}  ${STATE_WORDS[state]}${run}`,
    ...(problem ? faultLines(look, "  ", problem) : table(look, rows.length > 0 ? rows : [["not deployed"]])),
  ].join("\n");
}

async function apps(cli: Invocation): Promise<number> {
  const all = await everyItem((cursor) => cli.call("app_list", { cursor }));
  cli.show(
    all,
    (shown, look) => blocks(...shown.map((app) => renderApp(app, look))) || `No apps yet. Try ${look.command("demo")}.`,
  );
  return EXIT.done;
}

export function addAppsCommand(program: Command, act: Act): void {
  program.commandsGroup("Look after:");
  program.command("apps").description("list the apps, and what is live where").action(act(apps));
}
