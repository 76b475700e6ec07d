import { kindOf } from "../../bindings/table.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import { migratedBindings } from "../../domain/migrations.ts";
import { commentText, lines } from "./literal.ts";

/** One line of Markdown that shows as the text it is. */
const plain = (text: string): string => text.replace(/\s+/g, " ").replace(/[\\`*[\]<>|]|^#/g, "\\$&");

export function readme(app: string, summary: string, blueprint: Blueprint): string {
  const { bindings, secrets, files, kit = [], libraries = [] } = blueprint;
  const database = bindings.find(({ kind }) => kind === "d1");
  return lines(
    `# ${plain(app)}`,
    "",
    plain(summary),
    "",
    "A Cloudflare Worker in plain JavaScript, with no build step and nothing to install.",
    "",
    "## Run it",
    "",
    "```sh",
    secrets.length > 0 ? ["cp .dev.vars.example .dev.vars   # then fill in the secrets"] : [],
    database ? [`npx wrangler d1 migrations apply ${database.name} --local`] : [],
    "npx wrangler dev",
    "```",
    [...new Set(bindings.flatMap((binding) => kindOf(binding).notes.readme ?? []))].flatMap((note) => ["", note]),
    secrets.length > 0 ? ["", ...secretsSection(app, secrets)] : [],
    "",
    "## Layout",
    "",
    "| Path | What it is |",
    "|---|---|",
    files.map(({ path, purpose }) => `| ${plain(path)} | ${plain(purpose)} |`),
    database
      ? ["| migrations/ | The database's schema. Add a file to change it; never edit one that has been applied |"]
      : [],
    libraries.length > 0
      ? ["| vendor/ (in src/ or public/) | Libraries. src/factory/libraries.json gives their versions and licences |"]
      : [],
    kit.includes("pages") ? ["| public/factory/ | Helpers for forms and lists, which every build replaces |"] : [],
    migratedBindings(blueprint, []).map(
      (name) =>
        `| migrations/${name}/ | The schema of each object of ${name}. Add a file and build again to change it |`,
    ),
    "| spec/ | The vision, plan, blueprint and scenarios that the app was built from and is tested against |",
    "",
    "## Changing it",
    "",
    "Edit the code, or edit the vision and run `workerwright build` again. `workerwright verify .` tests it.",
    "",
    "- `src/index.js` (the route table) and `src/factory/` are generated, and every build replaces them.",
    "- Routes of your own go in `src/own-routes.js`, which no build changes.",
    "- `spec/lines.json` tells your lines from generated ones, so that a change keeps yours. Commit it with the rest.",
    "- `wrangler.jsonc` and `package.json` are generated too, but your own keys and comments stay.",
    "- This file, `public/base.css` and the other generated files are left alone once you have edited them.",
  );
}

const secretsSection = (app: string, secrets: Blueprint["secrets"]): string[] => [
  "## Secrets",
  "",
  "| Name | Needed | What it is |",
  "|---|---|---|",
  ...secrets.map(({ name, optional, purpose }) => `| \`${name}\` | ${optional ? "no" : "yes"} | ${plain(purpose)} |`),
  "",
  "Locally they come from `.dev.vars`, which git ignores. For a deployed app, use",
  `\`workerwright secret set ${app} NAME --env production\` or \`npx wrangler secret put NAME\`.`,
];

export const devVarsExample = ({ secrets }: Blueprint): string =>
  lines(
    "# Secrets for local runs. Copy this file to .dev.vars and fill it in.",
    secrets.flatMap(({ name, optional, purpose }) => [
      "",
      `# ${optional ? "Optional. " : ""}${commentText(purpose)}`,
      `${name}=`,
    ]),
  );
