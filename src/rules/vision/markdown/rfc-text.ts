import type { Aside } from "../../../domain/vision.ts";

/** The block of names and dates that an RFC or an Internet-Draft opens with. */
const MASTHEAD = /^\s*(?:\S.*\n){0,3}(?:Internet.Draft|Request for Comments: *\d+)(?: {3,}\S.*)?\n(?:.+\n)*/i;

/** A page's footer, and the header of the next. */
const PAGE_BREAK = /\n+\S.* {2}\[Page \d+\](?:\n+\S.* {2}.*\d{4}$)?\n*/gm;

/** All else in such a document is indented. */
const HEADING = /^(?=\S)/m;

const ABOUT_ITSELF =
  /^(Status of this Memo|(Full )?Copyright (Notice|Statement)|Table of Contents|Intellectual Property|Author'?s'? Address(es)?)$/i;

/** Rewrites the plain text of an RFC as Markdown, without its pages and what it says about itself. */
export function withoutRfcLayout(text: string, setAside: (aside: Aside) => void): string {
  const [masthead] = MASTHEAD.exec(text) ?? [];
  if (!masthead) return text;
  setAside({ why: "metadata", text: masthead });
  const body = text.slice(masthead.length).replace(PAGE_BREAK, (found, at: number, all: string) => {
    const endsMidSentence = /[\p{L},]/u.test(all.charAt(at - 1)) && /^ +\p{Ll}/u.test(all.slice(at + found.length));
    return endsMidSentence ? "\n" : "\n\n";
  });
  const sections = body.split(HEADING).map((section) => {
    const [heading = ""] = section.split("\n");
    if (!HEADING.test(heading)) return section.replace(/^ +/gm, "");
    if (ABOUT_ITSELF.test(heading)) {
      setAside({ why: "metadata", text: section });
      return "";
    }
    const depth = /^\w+(?:\.\d+)*/.exec(heading)?.[0].split(".").length ?? 1;
    return `${"#".repeat(Math.min(depth, 6))} ${section.replace(/^( +)o {2}/gm, "$1-  ")}`;
  });
  return sections.join("");
}
