// The note list, with search and paging.
import { actionButton, api, byId, el, lastChange, onSubmit, setHeading, startTeamPage, teamPath } from "./common.js";

let latestRequest = 0;

async function loadNotes(q, page) {
  const request = ++latestRequest;
  const { notes, hasMore } = await api("GET", `${teamPath()}/notes?${new URLSearchParams({ q, page })}`);
  if (request !== latestRequest) return;
  byId("notes").replaceChildren(...notes.map(noteItem));
  byId("empty").textContent = q ? "No notes match" : "No notes yet";
  byId("empty").hidden = notes.length > 0;
  showPager(q, page, hasMore);
}

function noteItem(note) {
  const link = el("a", { href: `${teamPath()}/notes/${note.id}` }, note.title);
  return el("li", {}, link, el("p", { class: "muted" }, lastChange(note)));
}

function showPager(q, page, hasMore) {
  const pager = byId("pager");
  pager.replaceChildren();
  if (page > 1) pager.append(pageButton("Previous page", q, page - 1));
  if (page > 1 || hasMore) pager.append(el("span", { class: "muted" }, `Page ${page}`));
  if (hasMore) pager.append(pageButton("Next page", q, page + 1));
}

function pageButton(label, q, page) {
  return actionButton(label, { class: "secondary" }, async () => {
    await loadNotes(q, page);
    byId("notes").querySelector("a")?.focus();
  });
}

onSubmit(byId("search-form"), () => loadNotes(byId("search").value, 1));
startTeamPage("Notes", async (team) => {
  await loadNotes("", 1);
  setHeading(team.name);
  if (team.role === "viewer") return;
  byId("toolbar").append(el("a", { class: "button", href: `${teamPath()}/notes/new` }, "New note"));
});
