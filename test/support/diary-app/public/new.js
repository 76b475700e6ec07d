import { api, goTo, onSubmit } from "/factory/kit.js";

onSubmit(document.querySelector("form"), async (json) => {
  await api("/api/entries", { json });
  goTo("/", "Published.");
});
