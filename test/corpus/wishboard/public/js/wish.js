import {
  api,
  byId,
  clearMessages,
  fromTemplate,
  onSubmit,
  sendWishForm,
  showBadge,
  showError,
  showSuccess,
  startPage,
  voteControl,
} from "./common.js";

const editForm = byId("edit-form");
let user = null;
let wish = null;

byId("edit").addEventListener("click", openEditor);
byId("cancel-edit").addEventListener("click", closeEditor);
onSubmit(editForm, saveEdit);
onSubmit(byId("comment-form"), postComment);
onSubmit(byId("status-form"), saveStatus);
onSubmit(byId("merge-form"), mergeWish);
loadPage();

// The wish

async function loadPage() {
  const id = location.pathname.split("/")[2] || "unknown";
  try {
    const [visitor, answer] = await Promise.all([startPage(), api("GET", `/api/wishes/${id}`)]);
    user = visitor;
    showWish(answer.wish);
    answer.comments.forEach(appendComment);
    showControls();
  } catch (error) {
    showLoadFailure(error);
  }
}

function showLoadFailure(error) {
  byId("content").remove();
  if (error.status === 404) {
    showHeading("Wish not found");
  } else {
    showHeading("This wish could not be loaded");
    showError(error);
  }
}

function showHeading(text) {
  byId("heading").textContent = text;
  document.title = `${text} · Wishboard`;
}

function showWish(latest) {
  wish = latest;
  showHeading(wish.title);
  showBadge(byId("badge"), wish.status);
  showDate(byId("date"), wish.createdAt);
  byId("number").textContent = `Wish #${wish.id}`;
  byId("author").textContent = `by ${wish.author}`;
  byId("wish-details").textContent = wish.details;
  byId("picture").replaceChildren(...(wish.screenshotUrl ? [screenshotImage()] : []));
  byId("vote").replaceChildren(voteControl(wish, user, byId("vote-error")));
  byId("edit").hidden = !wish.canEdit;
}

function screenshotImage() {
  const image = new Image();
  image.src = wish.screenshotUrl;
  image.alt = `Screenshot of ${wish.title}`;
  return image;
}

function showDate(element, time) {
  const date = new Date(time);
  element.dateTime = date.toISOString();
  element.textContent = date.toLocaleDateString(undefined, { dateStyle: "medium" });
}

function showControls() {
  byId("invitation").hidden = Boolean(user);
  byId("comment-form").hidden = !user;
  byId("admin").hidden = !user?.isAdmin;
  byId("status").value = wish.status;
  byId("content").hidden = false;
}

// Comments

function appendComment(comment) {
  const card = fromTemplate("comment-card");
  card.querySelector("strong").textContent = comment.author;
  showDate(card.querySelector("time"), comment.createdAt);
  card.querySelector(".prose").textContent = comment.text;
  byId("comments").append(card);
  byId("no-comments").hidden = true;
}

async function postComment(form) {
  const { comment } = await api("POST", `/api/wishes/${wish.id}/comments`, { text: byId("comment").value });
  appendComment(comment);
  form.reset();
}

// Editing

function openEditor() {
  editForm.reset();
  clearMessages(editForm);
  byId("title").value = wish.title;
  byId("details").value = wish.details;
  byId("remove-option").hidden = !wish.screenshotUrl;
  byId("edit").hidden = true;
  editForm.hidden = false;
  byId("title").focus();
}

function closeEditor() {
  editForm.hidden = true;
  byId("edit").hidden = !wish.canEdit;
  byId(wish.canEdit ? "edit" : "heading").focus();
}

async function saveEdit(form) {
  showWish(await sendWishForm("PATCH", `/api/wishes/${wish.id}`, form));
  closeEditor();
}

// Admin

async function saveStatus(form) {
  const answer = await api("PUT", `/api/wishes/${wish.id}/status`, { status: byId("status").value });
  wish.status = answer.wish.status;
  showBadge(byId("badge"), wish.status);
  showSuccess(form, "Status saved.");
}

async function mergeWish() {
  // Anything but a number is sent as null, for the server to explain.
  const digits = byId("into").value.trim().match(/^#?\s*(\d+)$/)?.[1];
  const answer = await api("POST", `/api/wishes/${wish.id}/merge`, { into: digits ? Number(digits) : null });
  return `/wishes/${answer.wish.id}`;
}
