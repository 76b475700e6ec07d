import type { AppSpec } from "../../domain/spec.ts";
import type { Vision } from "../../domain/vision.ts";
import type { Change } from "../../rules/change/touched.ts";
import { withoutEmbeddedData } from "../../rules/vision/markdown/syntax.ts";
import { editSections, requestSections } from "./change.ts";
import { bullets, gistOf, prompt, section } from "./sections.ts";

const PURPOSE_CHARACTERS = 60;
const LABEL_CHARACTERS = 4_000;

function outline({ blueprint }: AppSpec, files: readonly string[]): string {
  const { routes, pages } = blueprint;
  const room = Math.floor(LABEL_CHARACTERS / Math.max(1, pages.length));
  const pageLines = pages.map(
    ({ id, path, file = "rendered by the Worker", labels }) =>
      `${id}: ${path} (${file}) ${gistOf(labels.join(", "), room)}`,
  );
  const fileLines = files.map((path) => {
    const purpose = blueprint.files.find((file) => file.path === path)?.purpose;
    return purpose ? `${path}: ${gistOf(purpose, PURPOSE_CHARACTERS)}` : path;
  });
  return prompt(
    section("Routes", routes.map(({ id, method, path }) => `${id}: ${method} ${path}`).join("\n")),
    section("Pages", pageLines.join("\n")),
    section("Files", fileLines.join("\n")),
  );
}

type Given = {
  previous: AppSpec;
  vision: Vision;
  files: readonly string[];
  request: Change["request"];
  attached: string[];
};

/** Nothing in it comes from earlier changes, so it does not grow with their number. */
export function sorterPrompt({ previous, vision, files, request, attached }: Given): string {
  if (!request) {
    return prompt(
      section("What the app is", previous.plan.summary),
      outline(previous, files),
      editSections({ previous, vision }),
      section("Files that the owner has given the app, and that it serves", bullets(attached)),
      section("Your job", "The author has edited the vision as shown. Sort that edit, and send no edits of your own."),
    );
  }
  return prompt(
    section("The vision", `<vision>\n${withoutEmbeddedData(vision.text)}</vision>`),
    outline(previous, files),
    requestSections(request),
    section(
      "Attached files. List in serve those that are for the app, such as a logo; a screenshot or a mock-up stays private",
      bullets(attached),
    ),
    section("Your job", "Sort the request, and work it into the vision."),
  );
}
