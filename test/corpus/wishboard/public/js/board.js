import { api, byId, countOf, fromTemplate, showBadge, showError, startPage, voteControl } from "./common.js";

const params = new URLSearchParams(location.search);
const sort = params.get("sort") === "newest" ? "newest" : "votes";
const search = (params.get("q") ?? "").trim();

showControls();
loadBoard();

/** The board's address with the current sort and search, and these changes. */
function boardUrl(changes) {
  const query = new URLSearchParams({ sort, ...(search && { q: search }), ...changes });
  return `/?${query}`;
}

function showControls() {
  const fields = byId("search").elements;
  fields.sort.value = sort;
  fields.q.value = search;
  for (const link of document.querySelectorAll("[data-sort]")) {
    link.href = boardUrl({ sort: link.dataset.sort });
    if (link.dataset.sort === sort) link.setAttribute("aria-current", "true");
  }
}

async function loadBoard() {
  try {
    const [user, list] = await Promise.all([startPage(), api("GET", `/api/wishes${location.search}`)]);
    byId("wishes").replaceChildren(...list.wishes.map((wish) => wishCard(wish, user)));
    showEmptyState(list);
    showPager(list);
  } catch (error) {
    byId("list-state").hidden = true;
    showError(error);
  }
}

function wishCard(wish, user) {
  const card = fromTemplate("wish-card");
  const link = card.querySelector("a");
  link.href = `/wishes/${wish.id}`;
  link.textContent = wish.title;
  showBadge(card.querySelector(".badge"), wish.status);
  card.querySelector(".author").textContent = `by ${wish.author}`;
  card.querySelector(".comment-count").textContent = countOf(wish.commentCount, "comment");
  card.prepend(voteControl(wish, user, card.querySelector("[role=alert]")));
  return card;
}

function showEmptyState({ wishes, total }) {
  const state = byId("list-state");
  state.hidden = wishes.length > 0;
  state.textContent = state.hidden ? "" : emptyMessage(total);
}

function emptyMessage(total) {
  if (total > 0) return "There are no wishes on this page.";
  return search ? "No wishes match your search." : "No wishes yet. Be the first!";
}

function showPager({ page, pages }) {
  byId("pager").hidden = false;
  byId("page-number").textContent = `Page ${page} of ${pages}`;
  byId("previous").hidden = page <= 1;
  byId("previous").href = boardUrl({ page: Math.min(page - 1, pages) });
  byId("next").hidden = page >= pages;
  byId("next").href = boardUrl({ page: page + 1 });
}
