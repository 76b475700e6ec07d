// One note: reading, editing, and resolving a conflict with someone else's save.
import {
  actionButton, api, byId, el, lastChange, leaveFor, loginUrl, onSubmit,
  setHeading, showError, showStatus, startTeamPage, teamPath,
} from "./common.js";

const notesPath = `${teamPath()}/notes`;

let note = null; // The saved note that the fields started from; null while it is new.

async function load(team) {
  const noteId = location.pathname.split("/")[4];
  if (noteId === "new") return startNewNote(team);
  adopt((await api("GET", `${notesPath}/${noteId}`)).note);
  if (note.canEdit) showEditor();
  else byId("content").append(el("p", { class: "card note-body" }, note.body));
}

function startNewNote(team) {
  if (team.role === "viewer") return setHeading("You are not allowed to do that");
  setHeading("New note");
  showEditor();
}

function adopt(saved) {
  note = saved;
  setHeading(note.title);
  byId("last-change").textContent = lastChange(note);
  byId("last-change").hidden = false;
}

function showEditor() {
  byId("content").append(byId("editor").content.cloneNode(true));
  onSubmit(byId("note-form"), () => save(note?.version));
  byId("note-form").addEventListener("input", () => byId("status").replaceChildren());
  fillFields();
  showUsualActions();
}

function fillFields() {
  byId("title").value = note?.title ?? "";
  byId("body").value = note?.body ?? "";
}

function showUsualActions() {
  byId("theirs").hidden = true;
  byId("actions").replaceChildren(el("button", { id: "save", type: "submit" }, "Save"));
  if (note?.canDelete) byId("actions").append(actionButton("Delete note", { class: "danger" }, deleteNote));
}

async function save(version) {
  const fields = { title: byId("title").value, body: byId("body").value };
  try {
    const answer = note
      ? await api("PUT", `${notesPath}/${note.id}`, { ...fields, version })
      : await api("POST", notesPath, fields);
    showSaved(answer.note);
  } catch (error) {
    showFailedSave(error);
  }
}

function showSaved(saved) {
  adopt(saved);
  history.replaceState(null, "", `${notesPath}/${note.id}`);
  showUsualActions();
  if (document.activeElement === document.body) byId("save").focus();
  showStatus("Saved");
}

/** Never leaves the page or touches the fields. */
function showFailedSave(error) {
  if (error.status === 409) showConflict(error.data.note);
  if (error.status !== 401) return showError(error.message);
  const link = el("a", { href: loginUrl(), target: "_blank" }, "Open the login page in a new tab");
  showError(el("span", {}, error.message), ". ", link, ", then save again here.");
}

function showConflict(theirs) {
  byId("their-change").textContent = lastChange(theirs);
  byId("their-title").textContent = theirs.title;
  byId("their-body").textContent = theirs.body;
  byId("theirs").hidden = false;
  byId("actions").replaceChildren(
    actionButton("Overwrite with mine", { class: "danger" }, () => save(theirs.version)),
    actionButton("Discard my changes", { class: "secondary" }, () => discardMine(theirs)),
  );
  byId("theirs").focus();
}

function discardMine(theirs) {
  adopt(theirs);
  fillFields();
  showUsualActions();
  byId("title").focus();
}

async function deleteNote() {
  if (!confirm("Delete this note?")) return;
  await api("DELETE", `${notesPath}/${note.id}`);
  leaveFor(teamPath());
}

startTeamPage("Notes", load);
