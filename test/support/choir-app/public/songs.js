const given = new URLSearchParams(location.search);
const headers = { authorization: `Bearer ${given.get("token")}` };

document.querySelector("button").addEventListener("click", async () => {
  const { songs } = await (await fetch(`/api/songs?choir=${given.get("choir")}`, { headers })).json();
  const { sung } = await (await fetch(`/api/songs/${songs[0].id}/sung`, { method: "POST", headers })).json();
  document.querySelector("p").textContent = `Times sung: ${sung}`;
});
