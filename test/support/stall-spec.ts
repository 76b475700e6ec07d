import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { AppSpec } from "../../src/domain/spec.ts";
import { shedSpec } from "./shed-spec.ts";

function route(id: string, line: string, handler: string, statuses: number[], rest: object = {}): object {
  const [method, path] = line.split(" ");
  return { id, method, path, handler: `src/${handler}`, statuses, does: id, ...rest };
}

function body(fields: Record<string, string>, kind = "json"): object {
  const declared = Object.entries(fields).map(([name, type]) => ({
    name,
    type,
    ...(name === "password" && { sensitive: name }),
  }));
  return { body: { kind, maxBytes: 10_000, fields: declared } };
}

const trader = { scheme: "trader" };

const blueprint = blueprintSchema.parse({
  bindings: [
    { name: "DB", kind: "d1", purpose: "Traders, wares and orders" },
    { name: "LINKS", kind: "kv", purpose: "A copy of each ware's link" },
    { name: "PHOTOS", kind: "r2", purpose: "A photo of each ware" },
    { name: "PACKING", kind: "queue", purpose: "Orders to pack" },
    { name: "BELL", kind: "durable_object", class: "src/orders.js#Bell", purpose: "Counts rings" },
  ],
  secrets: [{ name: "TOKEN_KEY", kind: "token", purpose: "Signs tokens" }],
  outbound: ["carrier.example"],
  schemes: [
    { name: "trader", credential: "bearer", guard: "src/traders.js#requireTrader", refusals: [401], does: "A JWT" },
  ],
  routes: [
    route("join", "POST /traders", "traders.js#join", [201, 400, 409], body({ email: "string", password: "string" })),
    route("edit-profile", "PATCH /me", "traders.js#editProfile", [200, 400, 422], {
      ...trader,
      ...body({ motto: "text" }),
    }),
    route("rank", "GET /me/rank", "traders.js#rank", [200], trader),
    route("add-ware", "POST /wares", "wares.js#addWare", [201, 422], {
      ...trader,
      ...body({ title: "text", link: "string" }),
    }),
    route("edit-ware", "PUT /wares/:id", "wares.js#editWare", [200, 404, 422], {
      ...trader,
      ...body({ title: "text", stock: "number" }),
    }),
    route("list-wares", "GET /wares", "wares.js#listWares", [200], { does: "{wares, next}. Send next as ?after=." }),
    route("takings", "GET /takings", "wares.js#takings", [200]),
    route("links", "GET /links", "wares.js#links", [200]),
    route("visit", "GET /wares/:id/link", "wares.js#visit", [301, 302, 404], { does: "Leads to the ware's link" }),
    route("order", "POST /wares/:id/orders", "orders.js#order", [202, 503]),
    route(
      "add-photo",
      "POST /wares/:id/photo",
      "orders.js#addPhoto",
      [201, 404, 422],
      body({ photo: "file" }, "multipart"),
    ),
    route("ring", "POST /bell", "orders.js#ring", [204]),
  ],
  triggers: [
    { id: "pack", kind: "queue", binding: "PACKING", handler: "src/orders.js#pack", does: "Packs an order" },
    { id: "ship", kind: "cron", schedule: "0 * * * *", handler: "src/orders.js#ship", does: "Calls the carrier" },
  ],
  files: ["traders", "wares", "orders"].map((name) => ({ path: `src/${name}.js`, task: "all", purpose: name })),
});

const send = (http: string, id: string, rest: object = {}): object => ({
  http,
  route: id,
  expect: { status: { $lt: 400 } },
  ...rest,
});
const signedIn = { as: "ada" };

const opening = [
  send("POST /traders", "join", {
    json: { email: "ada@stalls.example", password: "plums and pears" },
    save: { token: "json.token" },
  }),
  send("POST /wares", "add-ware", {
    ...signedIn,
    json: { title: "Plum jam", link: "https://jam.example/plum" },
    save: { ware: "json.id" },
  }),
];

const steps = {
  trade: [
    ...opening,
    send("PATCH /me", "edit-profile", { ...signedIn, json: { motto: "Fresh daily" } }),
    send("PUT /wares/{{ware}}", "edit-ware", { ...signedIn, json: { title: "Damson jam", stock: 4 } }),
    send("GET /me/rank", "rank", signedIn),
    send("GET /wares", "list-wares"),
    send("GET /takings", "takings"),
    send("GET /links", "links"),
    send("GET /wares/{{ware}}/link", "visit"),
  ],
  buy: [
    ...opening,
    send("POST /wares/{{ware}}/photo", "add-photo", {
      multipart: { photo: { filename: "jam.txt", content: "A jar" } },
    }),
    send("POST /wares/none/photo", "add-photo", {
      multipart: { photo: { filename: "jam.txt", content: "A jar" } },
      expect: { status: 404 },
    }),
    send("POST /bell", "ring"),
    send("POST /wares/{{ware}}/orders", "order"),
    { cron: "ship" },
  ],
};

const setting = {
  actors: { ada: { headers: { authorization: "Bearer {{token}}" } } },
  mocks: { carrier: { match: "POST https://carrier.example/*", replies: [{ status: 200 }] } },
};

/** An app with every kind of storage, whose scenarios ask only for success: what else it owes is left to the probes. */
export const stallSpec: AppSpec = {
  ...shedSpec,
  app: "stalls",
  blueprint,
  scenarios: Object.entries(steps).map(([id, list]) => scenarioSchema.parse({ id, name: id, ...setting, steps: list })),
};
