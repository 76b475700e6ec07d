import { z } from "zod";
import type { Picture, Shot } from "../domain/picture.ts";
import type { Sentence } from "../domain/vision.ts";
import { type Visited, visitSchema, type WalkFinding, WIDTHS } from "../domain/visit.ts";
import type { Showroom } from "../proof/showroom/showroom.ts";
import { besides, inPart } from "../rules/pages/outline.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

const MOST_VISITS = 40;
const MOST_FINDINGS = 8;

const text = z.string().trim().min(1);

const reportSchema = z.strictObject({
  summary: text.describe("Which jobs you did, and any that you could not try"),
  findings: z
    .array(
      z.strictObject({
        problem: text.describe("What happened, and what a user would expect"),
        visits: z
          .array(z.number().int())
          .min(1)
          .describe("The visits that bring it about on a fresh copy, in order. The last one's picture shows it"),
        spoils: text.optional().describe("The id of the sentence whose job it spoils, like S4. Leave out for polish"),
        see: text.optional().describe("Exact text that the last page lacks and must show once mended, if there is any"),
        notSee: text.optional().describe("Or exact text that it shows and must not"),
      }),
    )
    .max(MOST_FINDINGS),
});

/** `history` is every visit up to the last one cited, in case those alone do not bring the problem about. */
export type Reported = Omit<WalkFinding, "reproduced"> & { history: Visited[] };

export type Walk = { tools: AgentTool[]; report?: { summary: string; findings: Reported[] } };

type Stop = { visited: Visited; picture: Picture | undefined; turn: number; tree: string };

/** The outline, told by how it differs from that of an earlier visit where that is shorter. */
function shortest(tree: string, earlier: readonly Stop[]): string {
  const ways = earlier.map((stop, index) =>
    stop.tree === tree ? `As visit ${index + 1}.` : `As visit ${index + 1} at each …:\n${besides(tree, stop.tree)}`,
  );
  return inPart(ways.reduce((best, way) => (way.length < best.length ? way : best), tree));
}

export function openWalk(
  room: Showroom,
  sentences: readonly Sentence[],
  keep: (shot: Shot) => Picture,
  turns: number,
): Walk {
  const stops: Stop[] = [];
  const refused = (why: string): ToolResult => ({ verdict: "refused", text: why });

  const use = agentTool({
    name: "use",
    description: "One visit: steps in a person's browser, which keeps its page. Shows where they end.",
    input: visitSchema.extend({ width: z.enum(WIDTHS) }),
    async run(visit, turn) {
      if (turn >= turns || stops.length >= MOST_VISITS) return refused("No visits are left. Call report.");
      const { visited, address, notes, tree, shots } = await room.visit(visit, [visit.width]);
      const name = `visit ${stops.length + 1}`;
      const pictures = shots.map((shot) => keep({ ...shot, name, text: "See its outline." }));
      const outline = shortest(tree, stops);
      stops.push({ visited, picture: pictures[0], turn, tree });
      const warning = turn === turns - 1 ? ["Your next answer is your last, and must call report."] : [];
      // Always "ok": a recording must replay even where a step with a made-up id in it goes another way.
      return {
        verdict: "ok",
        text: [`Visit ${stops.length} ends at ${address}`, ...notes, outline, ...warning].join("\n"),
        pictures,
      };
    },
  });

  const report = agentTool({
    name: "report",
    description: "End, in an answer of its own.",
    input: reportSchema,
    run({ summary, findings }, turn) {
      if (stops.length === 0 || stops.some((stop) => stop.turn === turn)) {
        return refused("Report in an answer of its own, after you have used the app and seen the pictures.");
      }
      const reported: Reported[] = [];
      for (const { problem, visits, spoils, see, notSee } of findings) {
        const last = Math.max(...visits);
        const picture = stops.slice(0, last).findLast((stop) => stop.picture)?.picture;
        if (!picture || visits.some((number) => !stops[number - 1])) {
          return refused(`Cite visits from 1 to ${stops.length} that have a picture, and send the whole report again.`);
        }
        if (spoils && !sentences.some(({ id }) => id === spoils)) {
          return refused(`The vision has no sentence ${spoils}. Give one id, and send the whole report again.`);
        }
        const history = stops.slice(0, last).map(({ visited }) => visited);
        const expect = see ? { see } : notSee ? { notSee } : undefined;
        const cited = history.filter((_, index) => visits.includes(index + 1));
        reported.push({ problem, sentence: spoils, expect, visits: cited, history, picture });
      }
      walk.report = { summary, findings: reported };
      return { verdict: "ok", text: "Recorded.", done: true };
    },
  });

  const walk: Walk = { tools: [use, report] };
  return walk;
}
