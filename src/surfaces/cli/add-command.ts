import { type Command, Option } from "commander";
import { SIDES, type Side } from "../../domain/catalogue.ts";
import type { Act } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { blocks, bullets, section } from "./render/look.ts";

async function add(cli: Invocation, app: string, wanted: string, flags: { for?: Side }): Promise<number> {
  const added = await cli.call("library_add", { app, package: wanted, for: flags.for });
  cli.show(added, ({ app, name, version, files, warnings }, look) =>
    blocks(
      section(
        look,
        `Added ${name} ${version} to ${app}`,
        bullets(
          look,
          files.map(({ path }) => path),
        ),
      ),
      section(look, "Take care", bullets(look, warnings)),
      "Import it in your own code, or say in the vision what it is for and build again.",
    ),
  );
  return EXIT.done;
}

export function addPackageCommand(program: Command, act: Act): void {
  program
    .command("add")
    .description("bundle an npm package into an app, with no install script run")
    .argument("<app>", "an app's name under the output folder, or its path")
    .argument("<package>", "NAME or NAME@VERSION")
    .addOption(new Option("--for <side>", "who imports it (default: both)").choices(SIDES))
    .action(act(add));
}
