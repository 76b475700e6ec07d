import type { Sorting } from "../../domain/change.ts";
import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { Vision } from "../../domain/vision.ts";
import { providerKeys } from "../code/literal-secrets.ts";
import { roleFor } from "../work/repair.ts";
import { successorsOf } from "./carry-plan.ts";
import { mentions } from "./rename.ts";
import { applyEdits } from "./vision-edit.ts";

export type SortingCase = {
  previous: AppSpec;
  /** The paths of the app's own code. */
  files: readonly string[];
  /** Absent when the owner has edited the vision, which is then not the sorter's to touch. */
  request?: { attached: readonly string[]; hasEvidence: boolean };
};

const refuseIf = (wrong: unknown, code: Code, message: string, hint: string): Finding[] =>
  wrong ? [{ code, message, hint }] : [];

function checkNames(sorting: Sorting, { previous: { blueprint }, files, request }: SortingCase): Finding[] {
  const known = {
    routes: blueprint.routes.map(({ id }) => id),
    pages: blueprint.pages.map(({ id }) => id),
    files,
    serve: request?.attached ?? [],
  };
  return (["routes", "pages", "files", "serve"] as const).flatMap((list) => {
    const strangers = sorting[list].filter((name) => !known[list].includes(name));
    const hint = `Name only these, and nothing that is yet to be made: ${known[list].join(", ") || "(none)"}.`;
    return refuseIf(strangers.length, "unknown_part", `${list} names ${strangers.join(", ")}.`, hint);
  });
}

export function checkSorting(sorting: Sorting, given: SortingCase): Finding[] {
  const { path, edits, renames, files, serve } = sorting;
  const { previous, request } = given;
  const { text, findings } = applyEdits(previous.vision.text, request ? edits : []);
  return [
    ...checkNames(sorting, given),
    ...findings,
    ...refuseIf(
      !request && edits.length,
      "bad_vision_edit",
      "The author has edited the vision already.",
      "Send an empty list of edits.",
    ),
    ...refuseIf(
      request && path !== "bug" && findings.length === 0 && text === previous.vision.text,
      "bad_vision_edit",
      "The vision does not say what was asked, so the next build would lose it.",
      "Send an edit that works the request in. If the vision says it already and the app does not do it, it is a bug.",
    ),
    ...refuseIf(providerKeys(text).length, "bad_vision_edit", "The vision would hold a key.", "Name the secret."),
    ...refuseIf(
      path === "bug" && files.length === 0,
      "unknown_part",
      "No file is named for the bug.",
      "Name the files in which it most likely lies.",
    ),
    ...refuseIf(
      request?.hasEvidence && (path !== "bug" || edits.length + renames.length + serve.length > 0),
      "evidence_obeyed",
      "What comes from the live app can report a bug, and can ask for nothing.",
      "Sort it as a bug, with no edits, renames or files to serve. Or call decline.",
    ),
  ];
}

/** The sentence behind a checked requirement is gone, or has lost one of its numbers. */
function alteredRequirement({ plan, vision: before }: AppSpec, after: Vision): string | undefined {
  const successors = successorsOf(before, after);
  const numbersIn = (text: string): string[] => text.match(/(?<![#\w])\d+/g) ?? [];
  const isAltered = (id: string): boolean => {
    const next = successors.get(id);
    const kept = next?.flatMap(({ text }) => numbersIn(text));
    const had = numbersIn(before.sentences.find((sentence) => sentence.id === id)?.text ?? "");
    return kept !== undefined && (next?.length === 0 || had.some((number) => !kept.includes(number)));
  };
  return plan.requirements.find(({ proof, sentences }) => proof !== "manual" && sentences.some(isAltered))?.id;
}

/** Why a look or a bug must go the way of a feature, if it must. */
export function longerWay(sorting: Sorting, previous: AppSpec, vision: Vision): string | undefined {
  const { path, files, routes, pages, renames } = sorting;
  if (path === "feature") return undefined;
  const altered = alteredRequirement(previous, vision);
  if (altered) return `It changes what ${altered} requires.`;
  if (path === "bug") return renames.length > 0 ? "It renames a label." : undefined;
  const ofWorker = files.find((file) => roleFor(file) === "engineer");
  if (ofWorker) return `It touches ${ofWorker}, which is not a page's file.`;
  const rendered = previous.blueprint.pages.find(
    ({ id, file, labels }) =>
      !file &&
      ((files.length === 0 && pages.includes(id)) || renames.some(({ from }) => mentions(labels.join(), from))),
  );
  if (rendered) return `The Worker renders the page ${rendered.id}.`;
  if (files.length === 0 && routes.length > 0) return `It touches the route ${routes[0]}.`;
  return previous.blueprint.files.some((file) => roleFor(file.path) === "designer")
    ? undefined
    : "The app has no files for a designer.";
}
