/** An address that was mangled by hand names nothing, which its page then says. */
const decoded = (part) => new URLSearchParams(`part=${part.replace(/[+&]/g, encodeURIComponent)}`).get("part");

/** `#/runs/ID/log?type=turn` gives `{ path: ["runs", "ID", "log"], query: { type: "turn" } }`. */
export function currentRoute() {
  const [path, search = ""] = location.hash.slice(1).split(/\?(.*)/s);
  return { path: path.split("/").filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(search)) };
}

export function href(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${path.filter(Boolean).map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/** Where the things of a run are. The shared report has links of its own. */
export const runLinks = (id) => ({
  page: (name, query) => href(["runs", id, name], query),
  sentence: (sentence) => href(["runs", id, "vision", sentence.id]),
  task: (task) => href(["runs", id, "tasks", task]),
  event: (seq) => href(["runs", id, "log"], { event: seq }),
});
