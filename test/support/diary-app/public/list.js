import { api, createList, el, onClick, onSubmit, signOutTo } from "/factory/kit.js";

const remove = (entry) => async () => {
  if (!confirm(`Delete "${entry.title}"?`)) return;
  await api(`/api/entries/${entry.id}`, { method: "DELETE" });
  await list.reload();
};

const list = createList(document.querySelector("#entries"), {
  load: () => api("/api/entries"),
  render: (entry) =>
    el(
      "li",
      { class: "row spread" },
      el("a", { href: `/entries/${entry.id}` }, entry.title),
      onClick(el("button", { class: "small" }, "Delete"), remove(entry)),
    ),
});

onSubmit(document.querySelector("#jot"), async ({ title }) => {
  await api("/api/jottings", { json: { title, place: "" } });
  await list.reload();
});

onClick(document.querySelector("#out"), async () => {
  await api("/api/sign-out", { method: "POST" });
  signOutTo("/new");
});
