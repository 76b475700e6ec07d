// The list of the user's teams.
import { api, byId, el, leaveFor, onSubmit, startPage } from "./common.js";

function teamItem({ id, name, role }) {
  const link = el("a", { href: `/teams/${id}` }, name);
  return el("li", { class: "row spread" }, link, el("span", { class: "badge" }, role));
}

async function loadTeams() {
  const { teams } = await api("GET", "/teams");
  byId("teams").replaceChildren(...teams.map(teamItem));
  byId("empty").hidden = teams.length > 0;
}

async function createTeam() {
  const { team } = await api("POST", "/teams", { name: byId("team-name").value });
  leaveFor(`/teams/${team.id}`, { keepInHistory: true });
}

onSubmit(byId("team-form"), createTeam);
startPage(loadTeams);
