import { api, confirmAction, fill, goTo, loadInto, onClick, onSubmit } from "/factory/kit.js";

const [form, path] = [document.querySelector("form"), `/api${location.pathname}`];

loadInto(form, async () => fill(form, await api(path)));
onSubmit(form, async (json) => {
  await api(path, { method: "PUT", json });
  goTo("/", "Saved.");
});
onClick(document.querySelector("#burn"), async () => {
  if (!(await confirmAction("Burn this entry?", "Burn"))) return;
  await api(path, { method: "DELETE" });
  goTo("/", "Burnt.");
});
