/** The wall's suite, as a scripted tester writes it in JavaScript. */
export const wallSources = {
  "helpers.js": `export const keeper = actor("keeper", { headers: { authorization: "Bearer {{secret.WALL_KEY}}" } });
export const pin = (text) => keeper.post("/api/messages", { text }).is(201, { text });
export const list = (messages) => visitor.get("/api/messages").is(200, { messages });
export const count = (count) => visitor.get("/api/count").is(200, { count });
`,
  "messages.js": `import { count, list, pin } from "./helpers.js";
scenario("needs-key", "a stranger cannot pin", "R1", () => {
  visitor.post("/api/messages", { text: "x" }).is(401);
  list([]);
});
scenario("newest-first", "lists newest first", "R2", () => {
  for (const text of ["aardvark", "second"]) pin(text);
  list(["second", "aardvark"]);
});
scenario("newest-again", "lists newest first", "R2", () => {
  for (const text of ["zebra", "second"]) pin(text);
  list(["second", "zebra"]);
});
scenario("counts", "counts what was pinned", "R3", () => {
  pin("one");
  count(1);
});
seed(() => pin("kept"));
smoke(() => list({ $type: "array" }));
`,
  "pages.js": `scenario("home", "shows the heading", "R4", () => visitor.browse("home").goto("/").see("The wall"));\n`,
};

export const asFiles = (sources: Record<string, string>) =>
  Object.entries(sources).map(([path, content]) => ({ path, content }));
