import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Blueprint } from "../../../domain/blueprint.ts";
import type { Scenario } from "../../../domain/scenario.ts";
import { matchRoute } from "../../../rules/blueprint/routes.ts";
import { homeOf, isFixedPath } from "../../../rules/pages/pages.ts";
import type { FullResponse } from "../../scenario/request.ts";
import { type Alteration, forkAt, type ProbeKind, tryAlterations } from "../probe.ts";

const EMPTY_APP: Scenario = { id: "lost", name: "nothing", kind: "test", covers: [], steps: [] };

/** An app whose root is no page may have nothing to offer a stranger, so only a root page must be linked to. */
function judge({ status, headers, bytes }: FullResponse, home: string): string | undefined {
  if (status !== 404) return undefined;
  if (!headers["content-type"]?.includes("html")) return "a page";
  // A page with a script may draw its own links.
  return home !== "/" || /<(a|script)\s/i.test(Buffer.from(bytes).toString()) ? undefined : "a link home";
}

function mistypings(blueprint: Blueprint, home: string): Alteration[] {
  const slashed = blueprint.pages.map(({ path }) => path).filter((path) => isFixedPath(path) && !path.endsWith("/"));
  const paths = ["/no-such-page", "/no/such/page/here", ...slashed.slice(0, 3).map((path) => `${path}/`)];
  // What a route of the app answers is the vision's to say, unless it is raw JSON.
  const isOwn = (path: string): boolean => matchRoute(blueprint, "GET", path) !== undefined;
  return paths.map((path) => ({
    change: `${path} opened in a browser`,
    request: {
      actor: "stranger",
      route: "none",
      method: "GET",
      path,
      headers: { accept: "text/html" },
      body: { kind: "none" },
    },
    judge: (response) =>
      isOwn(path) && !response.headers["content-type"]?.includes("json") ? undefined : judge(response, home),
  }));
}

export const lostPage: ProbeKind = {
  name: "lost_page",
  rule: "A browser that opens a mistyped address gets a page with a way home.",
  remedy: "Answer 404 as JSON, which the router turns into a page for a browser, or give your own page a link home.",
  derive({ blueprint, dir }) {
    const home = homeOf(blueprint);
    if (!home) return [];
    // The fault would be our router's and not the app's, so it must not stop an older app from being deployed.
    if (!existsSync(join(dir, "src", "factory", "lost.js"))) {
      const notRun = "the app's router is from an earlier release, and its next build or change replaces it";
      return [{ subject: "address", run: { notRun } }];
    }
    return [
      {
        subject: "address",
        run: (underTest) =>
          forkAt(underTest, { scenario: EMPTY_APP, index: 0 }, async (playback) => ({
            breaches: await tryAlterations(playback, mistypings(blueprint, home)),
            held: "A mistyped address gave a page.",
          })),
      },
    ];
  },
};
