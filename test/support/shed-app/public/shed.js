const shed = location.pathname.split("/").at(-1);
const response = await fetch(`/api/sheds/${shed}/tools`).catch(() => undefined);
const tools = response?.ok ? (await response.json()).tools : [];
document.getElementById("failure")?.toggleAttribute("hidden", response?.ok === true);
for (const tool of tools) {
  const item = document.createElement("li");
  item.textContent = tool.name;
  document.getElementById("tools")?.append(item);
}
