import { readFileSync } from "node:fs";
import { type AgentTool, agentTool, type ToolResult } from "../../agents/types.ts";
import type { Page } from "../../domain/blueprint.ts";
import { hasFeature } from "../../domain/features.ts";
import type { Finding } from "../../domain/finding.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Picture } from "../../domain/picture.ts";
import type { Screenshot } from "../../domain/proof.ts";
import { visitSchema, WIDTHS } from "../../domain/visit.ts";
import type { Seen, Showroom } from "../../proof/showroom/showroom.ts";
import type { Subject } from "../../proof/types.ts";
import { inPart } from "../../rules/pages/outline.ts";
import { pagesMadeBy } from "../../rules/pages/pages.ts";
import { keepPicture } from "../../store/log/pictures.ts";
import type { Session } from "../engine/session.ts";
import type { Job } from "./job.ts";

const PAGES_IN_A_TOUR = 8;
const SHOTS_OF_SCENARIOS = 6;
const PICTURES_FOR_THE_JUDGE = 16;
/** Every turn sends the earlier ones again, and providers refuse a request with over 100. */
const PICTURES_IN_AN_ATTEMPT = 64;

const LOOK = `See pages on sample data, at phone and laptop width, down to 1,560 px. With no input, it opens each of yours. With steps, it shows where they end, in a browser that keeps its page. To type a secret, fill in {{secret.NAME}}. A write resets data and browsers.`;

/** How a builder sees its pages. */
export type Mirror = {
  tool: AgentTool;
  /** The builder cannot finish without a look. */
  isOwed: boolean;
  /** The turn in which the builder first looked at its files as they stand. */
  lookedAt(): number | undefined;
  /** Why a claim in this turn comes too early. */
  objections(turn: number): Finding[];
  /**
   * The pages as they stand: what the builder last saw of them, and any that it did not look at. If it looked at none,
   * `shots` from its scenarios show what lies behind a sign-in or a click.
   */
  forTheJudge(shots: readonly Screenshot[]): Promise<Picture[]>;
  close(): Promise<void>;
};

type Setup = {
  job: Job;
  subject: Subject;
  owns: string[];
  /** Makes the folder ready to run. */
  prepare(): void;
  /** Changes with each write. Undefined while nothing is written. */
  version(): string | undefined;
};

/** Undefined for work that makes no page, or where there is no browser. */
export function openMirror(
  { journal, prover }: Session,
  { job, subject, owns, prepare, version }: Setup,
): Mirror | undefined {
  const { run } = journal;
  const { blueprint, plan } = subject.spec;
  const pages = pagesMadeBy(blueprint, owns);
  if (pages.length === 0 || !run.settings.browser || !hasFeature(run, "look")) return undefined;
  const makesTheLook = job.role === "designer" || plan.tasks.every(({ role }) => role !== "designer");
  // A change keeps a look that was seen, and a turn for looking would be much of its cost. Its judge still sees it.
  const isOwed = makesTheLook && modeOf(journal) === "new";
  let open: { version?: string; room: Showroom | string; seen: Seen[]; firstLook?: number } | undefined;
  let shown = 0;

  const close = async (): Promise<void> => (typeof open?.room === "object" ? open.room.close() : undefined);
  const picturesOf = (seen: readonly Seen[]): Picture[] =>
    seen.flatMap(({ shots }) => shots).map((shot) => keepPicture(journal, shot));
  const tour = (room: Showroom, wanted: readonly Page[], as?: string) =>
    room.tour(wanted.slice(0, PAGES_IN_A_TOUR), WIDTHS, as);

  async function current(): Promise<NonNullable<typeof open>> {
    if (open && open.version === version()) return open;
    await close();
    open = undefined;
    prepare();
    open = { version: version(), room: await prover.showroom(subject), seen: [] };
    return open;
  }

  const unseenAmong = (seen: readonly Seen[]): Page[] =>
    pages.filter(({ id }) => !seen.some(({ page }) => page === id));

  function resultOf(room: Showroom, latest: readonly Seen[], all: readonly Seen[]): ToolResult {
    const pictures = picturesOf(latest);
    shown += pictures.length;
    const unseen = unseenAmong(all).map(({ path }) => path);
    const isSpent = shown > PICTURES_IN_AN_ATTEMPT;
    const lines = [
      ...latest.flatMap(({ address, notes, tree }) => [
        `Shown: ${address}`,
        ...notes,
        ...(isSpent ? [inPart(tree)] : []),
      ]),
      ...(unseen.length > 0 ? [`Not seen since your last write: ${unseen.join(", ")}.`] : []),
      ...(shown === pictures.length ? room.waysIn : []),
    ];
    return { verdict: "ok", text: lines.join("\n"), pictures: isSpent ? [] : pictures };
  }

  const lookedAt = (): number | undefined => (open?.version === version() ? open?.firstLook : undefined);

  return {
    isOwed,
    lookedAt,
    close,
    tool: agentTool({
      name: "look",
      description: LOOK,
      input: visitSchema.partial(),
      async run({ as, steps }, turn) {
        const state = await current();
        const { room } = state;
        state.firstLook ??= turn;
        if (typeof room === "string") return { verdict: "ok", text: room };
        const latest = steps?.length ? [await room.visit({ as, steps }, WIDTHS)] : await tour(room, pages, as);
        state.seen.push(...latest);
        return resultOf(room, latest, state.seen);
      },
    }),
    objections(turn) {
      const looked = lookedAt();
      if (!isOwed || version() === undefined || (looked !== undefined && looked < turn)) return [];
      const [message, hint] =
        looked === undefined
          ? ["You have not looked at your pages since your last write.", "Call look, and finish in your next answer."]
          : ["You had not yet seen the pictures when you called finish.", "Study them, then mend or finish."];
      return [{ code: "claim_not_looked", message, hint }];
    },
    async forTheJudge(shots) {
      if (!makesTheLook) return [];
      const { room, seen } = await current();
      if (typeof room === "string") return [];
      const files = (seen.length > 0 ? [] : shots.slice(0, SHOTS_OF_SCENARIOS)).map(({ name, viewport, file }) => ({
        name: `"${name}" in a scenario, ${viewport}`,
        text: "A page as a scenario left it.",
        type: "image/png",
        bytes: readFileSync(file),
      }));
      const toured = picturesOf([...seen, ...(await tour(room, unseenAmong(seen)))]);
      const tested = (await prover.redraw(files)).map((shot) => keepPicture(journal, shot));
      return [...toured, ...tested].slice(-PICTURES_FOR_THE_JUDGE);
    },
  };
}
