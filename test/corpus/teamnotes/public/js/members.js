// The member list, with the controls that the caller's role allows.
import { actionButton, api, byId, el, leaveFor, onSubmit, showStatus, startTeamPage, teamPath } from "./common.js";

const ROLES = ["viewer", "editor", "owner"];

let myId = "";
let members = [];

const memberPath = (userId) => `${teamPath()}/members/${userId}`;
const roleOptions = () => ROLES.map((role) => el("option", { value: role }, role));
const isOwner = (member) => member.role === "owner";
const isLastOwner = (member) => isOwner(member) && members.filter(isOwner).length === 1;

async function loadMembers() {
  ({ members } = await api("GET", `${teamPath()}/members`));
  const me = members.find((member) => member.userId === myId);
  byId("manage").hidden = !isOwner(me);
  byId("members").replaceChildren(...members.map((member) => memberRow(member, isOwner(me))));
  showInviteForm(isOwner(me));
  byId("leave-slot").replaceChildren();
  if (!isLastOwner(me)) byId("leave-slot").append(actionButton("Leave team", { class: "danger" }, leaveTeam));
}

function memberRow(member, canManage) {
  const row = el("tr", {},
    el("td", { "data-label": "Email" }, member.email),
    el("td", { "data-label": "Role" }, el("span", { class: "badge" }, member.role)));
  if (canManage) row.append(el("td", { "data-label": "Manage" }, memberControls(member)));
  return row;
}

function memberControls(member) {
  if (isLastOwner(member)) return el("span", { class: "muted" }, "The only owner");
  const select = el("select", { id: `role-${member.userId}`, "aria-label": `Role for ${member.email}` }, ...roleOptions());
  select.value = member.role;
  const saveAttributes = { type: "submit", class: "secondary small", "aria-label": `Save role for ${member.email}` };
  const form = el("form", { class: "inline", novalidate: "" }, select, el("button", saveAttributes, "Save role"));
  onSubmit(form, () => changeRole(member, select.value));
  if (member.userId !== myId) {
    const attributes = { class: "danger small", "aria-label": `Remove ${member.email}` };
    form.append(actionButton("Remove", attributes, () => removeMember(member)));
  }
  return form;
}

function showInviteForm(allowed) {
  const slot = byId("invite-slot");
  if (!allowed) return slot.replaceChildren();
  if (slot.hasChildNodes()) return;
  slot.append(byId("invite-template").content.cloneNode(true));
  byId("invite-role").append(...roleOptions());
  onSubmit(byId("invite-form"), createInvite);
}

async function createInvite() {
  byId("invite-result").hidden = true;
  const { invite } = await api("POST", `${teamPath()}/invites`, { role: byId("invite-role").value });
  const link = byId("invite-link");
  link.value = invite.url;
  byId("invite-result").hidden = false;
  link.focus();
  link.select();
}

async function changeRole({ userId }, role) {
  await api("PATCH", memberPath(userId), { role });
  await loadMembers();
  byId(`role-${userId}`)?.focus();
  showStatus("Role updated");
}

async function removeMember({ userId, email }) {
  if (!confirm(`Remove ${email} from this team?`)) return;
  await api("DELETE", memberPath(userId));
  await loadMembers();
  showStatus("Member removed");
}

async function leaveTeam() {
  if (!confirm("Leave this team?")) return;
  await api("DELETE", memberPath(myId));
  leaveFor("/");
}

startTeamPage("Members", (_team, user) => {
  myId = user.id;
  return loadMembers();
});
