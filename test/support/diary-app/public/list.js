import { api, createList, el, onClick, signOutTo } from "/factory/kit.js";

const remove = (entry) => async () => {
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

onClick(document.querySelector("#out"), async () => {
  await api("/api/sign-out", { method: "POST" });
  signOutTo("/new");
});
