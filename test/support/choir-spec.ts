import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { AppSpec } from "../../src/domain/spec.ts";
import { shedSpec } from "./shed-spec.ts";

const json = (...fields: object[]): object => ({ body: { kind: "json", maxBytes: 2000, fields } });
const signedIn = { scheme: "singer" };
const inChoir = { ...signedIn, scope: "tenant" };
const forLeader = { ...inChoir, roles: ["leader"] };

/** As an app built by release 0.1.0 declares a wrapped body: with nothing said of what is inside. */
const wrapped = json({ name: "singer", type: "object", required: true });
const song = json(
  { name: "song.choir", type: "string", required: true },
  { name: "song.title", type: "text", required: true, maxLength: 40 },
);

const routes: [id: string, line: string, handler: string, statuses: number[], rest?: object][] = [
  ["sign-up", "POST /api/singers", "singers.js#signUp", [201, 409], wrapped],
  ["sign-in", "POST /api/sessions", "singers.js#signIn", [200, 401], wrapped],
  ["sign-out", "DELETE /api/session", "singers.js#signOut", [204], signedIn],
  ["greet", "GET /api/greeting", "singers.js#whoAmI", [200], { ...signedIn, signIn: "optional" }],
  ["me", "GET /api/me", "singers.js#whoAmI", [200], signedIn],
  ["back", "GET /back", "singers.js#goBack", [303]],
  ["found", "POST /api/choirs", "choirs.js#found", [201], signedIn],
  [
    "admit",
    "POST /api/choirs/:choir/members",
    "choirs.js#admit",
    [201, 403, 404],
    { ...forLeader, ...json({ name: "singer", type: "string" }) },
  ],
  ["clear", "DELETE /api/choirs/:choir/songs", "choirs.js#clearSongs", [204, 403, 404], forLeader],
  ["add-song", "POST /api/songs", "choirs.js#addSong", [201, 404], { ...signedIn, ...song }],
  ["list-songs", "GET /api/songs", "choirs.js#listSongs", [200, 404], inChoir],
  ["sing", "POST /api/songs/:song/sung", "choirs.js#sing", [200, 404], inChoir],
  ["rehearse", "GET /api/choirs/:choir/live", "choirs.js#rehearse", [101, 400, 404], inChoir],
  ["nothing", "ANY /api/old/:anything", "singers.js#whoAmI", [404]],
];

const blueprint = blueprintSchema.parse({
  bindings: [{ name: "DB", kind: "d1", purpose: "Everything" }],
  tables: Object.entries({
    singers: ["id", "nick", "password_hash"],
    sessions: ["token", "singer"],
    members: ["choir", "singer", "role"],
    songs: ["id", "choir", "title", "sung"],
  }).map(([name, columns]) => ({ name, task: "all", columns })),
  schemes: [
    { name: "singer", credential: "bearer", guard: "src/singers.js#requireSinger", refusals: [401], does: "Admits" },
  ],
  routes: routes.map(([id, line, handler, statuses, rest]) => {
    const [method, path] = line.split(" ");
    return { id, method, path, handler: `src/${handler}`, statuses, does: id, ...rest };
  }),
  pages: [
    {
      id: "songs",
      path: "/songs",
      file: "public/songs.html",
      labels: [],
      calls: ["list-songs", "sing"],
      does: "Sings",
    },
  ],
  files: ["src/singers.js", "src/choirs.js", "public/songs.html", "public/songs.js"].map((path) => ({
    path,
    task: "all",
    purpose: path,
  })),
});

/** No step has an actor: each carries a saved token in its own headers. */
const by = (who: string, route: string, http: string, status: number, rest: object = {}): object => ({
  http,
  route,
  headers: { authorization: `Bearer {{${who}}}` },
  expect: { status },
  ...rest,
});

const singer = (nick: string): object => ({ singer: { nick, password: `Tune-of-${nick}-1` } });

const signUp = (nick: string): object => ({
  http: "POST /api/singers",
  route: "sign-up",
  json: singer(nick),
  expect: { status: 201 },
  save: { [nick]: "json.singer.token", [`${nick}_id`]: "json.singer.id" },
});

const founded = [signUp("ann"), by("ann", "found", "POST /api/choirs", 201, { save: { choir: "json.id" } })];
const addSong = by("ann", "add-song", "POST /api/songs", 201, {
  json: { song: { choir: "{{choir}}", title: "Lullaby" } },
});
const admit = (who: string, status: number): object =>
  by(who, "admit", "POST /api/choirs/{{choir}}/members", status, { json: { singer: "{{bob_id}}" } });

const steps = {
  account: [
    signUp("ann"),
    { http: "POST /api/sessions", route: "sign-in", json: singer("ann"), expect: { status: 200 } },
    by("ann", "me", "GET /api/me", 200),
    by("ann", "greet", "GET /api/greeting", 200),
    by("ann", "sign-out", "DELETE /api/session", 204),
    { http: "GET /api/greeting", route: "greet", expect: { status: 200, json: { singer: null } } },
    { http: "GET /back?next=/songs", route: "back", expect: { status: 303 } },
  ],
  songs: [
    ...founded,
    addSong,
    by("ann", "list-songs", "GET /api/songs?choir={{choir}}&q=llab", 200),
    by("ann", "clear", "DELETE /api/choirs/{{choir}}/songs", 204),
    by("ann", "list-songs", "GET /api/songs?choir={{choir}}", 200),
  ],
  members: [...founded, signUp("bob"), admit("ann", 201), admit("bob", 403)],
  page: [
    ...founded,
    addSong,
    {
      pages: ["songs"],
      browser: [
        { goto: "/songs?choir={{choir}}&token={{ann}}" },
        { click: "Sing the first" },
        { see: "Times sung: 1" },
      ],
    },
  ],
  live: [
    ...founded,
    {
      ws: "line",
      open: "/api/choirs/{{choir}}/live?token={{ann}}",
      route: "rehearse",
      send: { note: "la" },
      expect: { json: { heard: "LA" } },
    },
  ],
};

/** What only the traffic shows: wrapped bodies, tokens without actors, ids in bodies and queries, a page and a socket. */
export const choirSpec: AppSpec = {
  ...shedSpec,
  app: "choirs",
  blueprint,
  scenarios: Object.entries(steps).map(([id, list]) => scenarioSchema.parse({ id, name: id, steps: list })),
};
