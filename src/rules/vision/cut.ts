import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Cut, SentenceFormat, Vision } from "../../domain/vision.ts";
import { cutByLines } from "./format-1/cut.ts";
import { cutGherkin, isGherkin } from "./gherkin.ts";
import { cutMarkdown } from "./markdown/cut.ts";
import { claimsToBeOpenApi, cutOpenApi } from "./openapi.ts";

const NOT_PROSE = /\.(json|jsonc|ya?ml|toml|sql|csv|tsv|xml|graphql|proto|[jt]s)$/i;
const MAY_BE_OPENAPI = /\.(json|ya?ml)$/i;

type Document = { name: string; text: string };

/** Cuts a file that is not prose, such as SQL, at its blank lines. */
const cutVerbatim = (text: string): Cut => ({
  pieces: text.split(/\n{2,}/).flatMap((part) => (part.trim() === "" ? [] : { text: part.trimEnd() })),
  setAside: [],
});

function cutApi({ name, text }: Document): Cut | undefined {
  try {
    return MAY_BE_OPENAPI.test(name) && claimsToBeOpenApi(text) ? cutOpenApi(text) : undefined;
  } catch (cause) {
    throw new FactoryError("input", {
      code: "openapi_invalid",
      message: `${name} is an OpenAPI document that cannot be read: ${messageOf(cause).split(/:?\n/)[0]}.`,
      hint: "Mend its JSON or YAML, so that each operation can be told from the others.",
      cause,
    });
  }
}

function cutDocument(document: Document, format: SentenceFormat, isProse: boolean): Cut {
  const { text } = document;
  if (format === 1) return isProse ? { pieces: cutByLines(text), setAside: [] } : cutVerbatim(text);
  if (isGherkin(document.name, text)) return cutGherkin(text);
  return cutApi(document) ?? (isProse ? cutMarkdown(text) : cutVerbatim(text));
}

/** Cuts a vision, then its spec files, as the given version of the sentence format does. */
export function cutVision({ path, text, specs }: Pick<Vision, "path" | "text" | "specs">, format: SentenceFormat): Cut {
  const own = cutDocument({ name: path, text }, format, true);
  const others = specs.map((spec) => ({ source: spec.name, ...cutDocument(spec, format, !NOT_PROSE.test(spec.name)) }));
  return {
    pieces: [...own.pieces, ...others.flatMap(({ source, pieces }) => pieces.map((piece) => ({ ...piece, source })))],
    setAside: [
      ...own.setAside,
      ...others.flatMap(({ source, setAside }) => setAside.map((each) => ({ ...each, source }))),
    ],
  };
}

/** A policy is shown to the planner as written, unless that would show what its author took back. */
export function cutPolicy(text: string): Pick<Vision, "policy"> & Pick<Cut, "setAside"> {
  const { pieces, setAside } = cutMarkdown(text);
  const lines = pieces.map(({ section, text }) => `${section ? `[${section}] ` : ""}${text}\n`);
  return {
    policy: setAside.length > 0 ? lines.join("") : text,
    setAside: setAside.map((aside) => ({ ...aside, source: "policy.md" })),
  };
}
