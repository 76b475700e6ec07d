import { api, confirmAction, createList, el, onClick, onSubmit, signOutTo, toast } from "/factory/kit.js";
import { drawChart } from "/vendor/charts.js";
import { showIcons } from "/vendor/icons.js";

async function load(cursor) {
  const page = await api(`/api/notes?cursor=${cursor}`);
  const series = [{ data: page.items.map(({ stars }) => stars ?? 0) }];
  const labels = page.items.map(({ title }) => title);
  drawChart(document.querySelector("#chart"), { title: "Ratings", labels, series });
  return page;
}

async function remove({ id }) {
  if (!(await confirmAction("Delete this note?"))) return;
  await api(`/api/notes/${id}`, { method: "DELETE" });
  toast("Deleted.");
  await list.reload();
}

const list = createList(document.querySelector("#notes"), {
  load,
  empty: "No notes yet.",
  render: (note) =>
    el(
      "li",
      { class: "row spread" },
      note.title,
      onClick(el("button", { class: "danger small" }, "Delete"), () => remove(note)),
    ),
});

onSubmit(document.querySelector("#add"), async (values, { key }) => {
  await api("/api/notes", { json: values, key });
  await list.reload();
});

onClick(document.querySelector("#leave"), async () => {
  await api("/api/session", { method: "DELETE" });
  signOutTo("/", "Signed out.");
});

showIcons();
