import { api, fill, goTo, loadInto, onSubmit } from "/factory/kit.js";

const [form, path] = [document.querySelector("form"), `/api${location.pathname}`];

loadInto(form, async () => fill(form, await api(path)));
onSubmit(form, async (json) => {
  await api(path, { method: "PUT", json });
  goTo("/", "Saved.");
});
