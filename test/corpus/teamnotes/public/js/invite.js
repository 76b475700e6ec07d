// Accepting an invite. Only the button uses it up.
import { api, byId, leaveFor, onSubmit, startPage } from "./common.js";

async function joinTeam() {
  const token = location.pathname.split("/")[2];
  const { team } = await api("POST", `/invites/${token}/accept`);
  leaveFor(`/teams/${team.id}`);
}

startPage(() => onSubmit(byId("join-form"), joinTeam));
