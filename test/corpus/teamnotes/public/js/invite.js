// Accepting an invite. Only the button uses it up.
import { api, byId, onSubmit, startPage } from "./common.js";

async function joinTeam() {
  const token = location.pathname.split("/")[2];
  const { team } = await api("POST", `/invites/${token}/accept`);
  location.replace(`/teams/${team.id}`);
}

startPage(() => onSubmit(byId("join-form"), joinTeam));
