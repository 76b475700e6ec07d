import { expect, onTestFinished, vi } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { specFiles } from "../../src/store/app/spec.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import type { ShownPreview } from "../../src/surfaces/web/previews.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { shedApp } from "../support/proof-subjects.ts";
import { shedSpec } from "../support/shed-spec.ts";

export const EXTRAS = `import { cookie, getCookie, json, randomToken } from "./factory/http.js";

export async function ask({ env, url }) {
  const token = randomToken();
  await env.SESSIONS.put(token, "reader", { expirationTtl: 900 });
  const mail = { to: [{ email: "reader@example.com" }], subject: "<b>Come in</b>", html: '<a href="' + url.origin + "/enter/" + token + '">Enter</a>' };
  const target = url.searchParams.get("via") ?? "https://mail.example.com/send";
  const answer = await fetch(target, { method: "POST", headers: { "x-key": env.WARDEN_KEY }, body: JSON.stringify(mail) });
  return json(await answer.json());
}
export const enter = ({ params }) => json({}, 303, { location: "/", "Set-Cookie": cookie("session", params.token) });
export async function home({ request, env }) {
  const person = await env.SESSIONS.get(getCookie(request, "session") ?? "none");
  return new Response("First edition, for " + (person === null ? "a stranger" : person === "reader" ? person : "a keeper"));
}
export function trip() {
  console.log("about to \\u001b[2Jtrip");
  throw new Error("tripped");
}
export function echo() {
  const [client, server] = Object.values(new WebSocketPair());
  server.accept();
  server.addEventListener("message", ({ data }) => server.send(data));
  return new Response(null, { status: 101, webSocket: client });
}
export async function sweep(_controller, env) {
  console.log("swept");
}
`;

const route = (id: string, path: string) => ({
  id,
  method: "GET",
  path,
  handler: `src/extras.js#${id}`,
  statuses: [200],
  does: id,
});

const blueprint = blueprintSchema.parse({
  ...shedSpec.blueprint,
  outbound: ["mail.example.com", "127.0.0.1"],
  routes: [
    ...shedSpec.blueprint.routes,
    ...["ask", "trip", "echo"].map((id) => route(id, `/${id}`)),
    route("enter", "/enter/:token"),
    route("home", "/"),
  ],
  triggers: [{ id: "sweep", kind: "cron", schedule: "0 3 * * *", handler: "src/extras.js#sweep", does: "Sweeps" }],
  pages: [...shedSpec.blueprint.pages, { id: "home", path: "/", route: "home", labels: [], does: "Greets" }],
});

const scenarios = [
  {
    id: "seed",
    name: "A keeper and the warden",
    kind: "seed",
    actors: { warden: { headers: { authorization: "Bearer {{secret.WARDEN_KEY}}" } } },
    steps: [
      {
        http: "POST /api/people",
        route: "join",
        as: "kim",
        json: { email: "kim@example.com", password: "rake-and-hoe" },
        expect: { status: 201 },
      },
      { http: "GET /api/census", route: "census", as: "warden", expect: { status: 200 } },
    ],
  },
  {
    id: "mail",
    name: "Mail is retried",
    mocks: {
      mail: { match: "POST https://mail.example.com/send", replies: [{ status: 500 }, { json: { id: "m1" } }] },
    },
    steps: [{ http: "GET /ask", route: "ask", expect: { status: 200 } }],
  },
].map((scenario) => scenarioSchema.parse(scenario));

/** The sheds, with sign-in by mail, a cron, a socket and a route that throws. */
export function openSheds() {
  const { dir, spec } = shedApp({ files: { "src/extras.js": EXTRAS }, spec: { blueprint, scenarios } });
  writeFiles(dir, specFiles(spec));
  const project = openProject();

  async function preview(...flags: string[]) {
    const command = project.start(["preview", dir, "--json", ...flags]);
    const stop = () => {
      command.pressCtrlC();
      return command.finished;
    };
    onTestFinished(async () => void (await stop()));
    await vi.waitFor(() => expect(command.stdout()).not.toBe(""), PATIENTLY);
    const shown: ShownPreview = JSON.parse(command.stdout());
    expect(shown).not.toHaveProperty("error");
    const get = (path: string, key = shown.secrets.WARDEN_KEY) =>
      fetch(shown.url + path, { headers: { authorization: `Bearer ${key}` } });
    const text = async (path: string, key?: string) => (await get(path, key)).text();
    const says = (pattern: RegExp) => vi.waitFor(() => expect(command.stderr()).toMatch(pattern), { timeout: 30_000 });
    return { ...shown, get, text, says, stop };
  }
  return { dir, project, preview };
}
