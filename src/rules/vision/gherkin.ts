import type { Aside, Cut, Piece } from "../../domain/vision.ts";
import { hasWords, splitProse, squeeze } from "./prose.ts";

const GROUP = /^(Feature|Rule):/;
const SCENARIO = /^(Background|Scenario|Scenario Outline|Scenario Template|Example):/;

/** Only a file's name can say so: in Markdown, the same `#` starts a heading. */
export const isGherkin = (name: string, text: string): boolean =>
  /\.feature$/i.test(name) && /^[ \t]*Feature:/m.test(text);

/** Cuts a Cucumber feature: a sentence for each scenario, with its steps and examples. `#` starts a comment. */
export function cutGherkin(text: string): Cut {
  const pieces: Piece[] = [];
  const setAside: Aside[] = [];
  let groups: string[] = [];
  let scenario: Piece | undefined;
  let tags = "";
  let inDocString = false;
  for (const line of text.split("\n").map(squeeze).filter(Boolean)) {
    const section = groups.length > 0 ? { section: groups.join(" > ") } : {};
    if (/^("""|```)/.test(line)) inDocString = !inDocString;
    if (inDocString && scenario) scenario.text += `\n${line}`;
    else if (line.startsWith("#")) {
      if (hasWords(line)) setAside.push({ why: "hidden", text: line.replace(/^#+ */, "") });
    } else if (line.startsWith("@")) tags += `${line} `;
    else if (GROUP.test(line)) {
      groups = [...groups.slice(0, line.startsWith("Rule") ? 1 : 0), tags + line];
      [scenario, tags] = [undefined, ""];
    } else if (SCENARIO.test(line)) {
      scenario = { text: tags + line, ...section };
      pieces.push(scenario);
      tags = "";
    } else if (scenario) {
      scenario.text += `\n${tags}${line}`;
      tags = "";
    } else
      pieces.push(
        ...splitProse(line)
          .map((sentence) => ({ text: sentence, ...section }))
          .filter(({ text }) => text),
      );
  }
  return { pieces, setAside };
}
