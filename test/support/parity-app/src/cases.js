import { kv, r2 } from "./blobs.js";
import { d1 } from "./d1.js";
import { outcome } from "./outcome.js";

const objects = {
  "calls to one object take turns": ({ COUNTER }) =>
    Promise.all(["a", "a", "b", "a"].map((name) => COUNTER.getByName(name).add())).then((counts) => counts.sort()),
  "an object's error reaches its caller": ({ COUNTER }) => outcome(() => COUNTER.getByName("a").fail()),
};

const assets = {
  "a file is served by its path": ({ ASSETS }) =>
    Promise.all(
      ["/note.txt", "/missing.txt"].map(async (path) => {
        const response = await ASSETS.fetch(`https://assets.example${path}`);
        return response.ok ? [response.headers.get("content-type"), await response.text()] : response.status;
      }),
    ),
};

export const cases = { d1, kv, r2, objects, assets };
