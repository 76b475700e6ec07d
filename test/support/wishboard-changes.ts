import { call } from "./scripted-model.ts";
import { handInEdits, type Lines } from "./scripted-team.ts";

/** A scripted team's lines for `change wishboard "Make the header dark green and rename Vote to Upvote"`. */
export const wishboardLook: Lines = {
  "plan.sort/1/1": call("submit_sorting", {
    path: "look",
    summary: "Make the header dark green, and call voting Upvote",
    edits: [
      { old: "work on a phone.", new: 'work on a phone. The header is dark green, and the vote button says "Upvote".' },
    ],
    renames: [{ from: "Vote", to: "Upvote" }],
    pages: ["board", "wish"],
    files: ["public/app.css", "public/js/common.js"],
  }),
  "look/1/1": handInEdits(
    [
      "public/app.css",
      ".brand { gap",
      "body > header { background: #14532d; color: #fff; }\nbody > header :is(#sign-in, .muted) { color: #fff; }\n.brand { gap",
    ],
    ["public/js/common.js", "`Vote for", "`Upvote for"],
    ["public/js/common.js", '"Vote"', '"Upvote"'],
  ),
};
