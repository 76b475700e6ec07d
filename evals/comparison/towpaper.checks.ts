import { setTimeout as pause } from "node:timers/promises";
import {
  answer,
  changeCheck,
  check,
  client,
  equal,
  fields,
  holds,
  isText,
  isTime,
  pluck,
  run,
  secret,
  tally,
  together,
  unique,
} from "./harness.ts";

const code = secret("WRITER_CODE");
const password = "Slow-barges-at-dusk-41";
const reader = client();
const remark = { name: "A reader", text: "Lovely piece." };

// Long enough to separate two times that are stored in whole seconds.
const nextSecond = () => pause(1100);

const account = (extra = {}) => ({ email: `${unique()}@example.com`, password, name: "Lock Watcher", code, ...extra });
const piece = (extra = {}) => ({ title: `Notes ${unique()}`, body: "The water is high.", ...extra });
const path = (article) => `/api/articles/${article.slug}`;
const commentsPath = (article) => `${path(article)}/comments`;
const commentPath = (article, { id }) => `${commentsPath(article)}/${encodeURIComponent(id)}`;

function session(response, status) {
  const profile = answer(response, status);
  const cookie = response.headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");
  isText("session cookie", cookie);
  return { ...client({ Cookie: cookie }), profile };
}

const signUp = async (extra) => session(await reader.post("/api/signup", account(extra)), 201);
const signIn = async (email) => session(await reader.post("/api/login", { email, password }), 200);
const draft = async (writer, extra) => answer(await writer.post("/api/articles", piece(extra)), 201);
const tryEdit = (writer, article, changes) => writer.patch(path(article), { version: article.version, ...changes });
const edit = async (writer, article, changes) => answer(await tryEdit(writer, article, changes), 200);
const publish = async (writer, extra) => edit(writer, await draft(writer, extra), { status: "published" });
const read = async (article, caller = reader) => answer(await caller.get(path(article)), 200);
const list = async (query, caller = reader) => answer(await caller.get(`/api/articles${query}`), 200);
const desk = async (writer) => answer(await writer.get("/api/me/articles"), 200).articles;
const comments = async (article) => answer(await reader.get(commentsPath(article)), 200).comments;
const comment = async (article, extra) =>
  answer(await reader.post(commentsPath(article), { ...remark, ...extra }), 201);

async function published(extra) {
  const writer = await signUp();
  return { writer, article: await publish(writer, extra) };
}

async function tagCounts(prefix) {
  const { tags } = answer(await reader.get("/api/tags"), 200);
  return tags.filter(({ tag }) => tag.startsWith(prefix)).map(({ tag, count }) => [tag, count]);
}

check("signing up returns the writer and signs them in", async () => {
  const email = `${unique()}@example.com`;
  const writer = await signUp({ email: email.toUpperCase(), name: "  Lock Watcher " });
  const expected = { email, name: "Lock Watcher" };
  isText("id", writer.profile.id);
  fields("writer", writer.profile, expected);
  fields("me", answer(await writer.get("/api/me"), 200), { ...expected, id: writer.profile.id });
});

check("the session cookie is HttpOnly", async () => {
  const response = await reader.post("/api/signup", account());
  answer(response, 201);
  holds("cookies", response.headers.getSetCookie(), "an HttpOnly cookie", (lines) =>
    lines.some((line) => /;\s*httponly/i.test(line)),
  );
});

check("signing up needs the joining code", async () => {
  const details = account();
  answer(await reader.post("/api/signup", { ...details, code: unique() }), 403);
  answer(await reader.post("/api/signup", { ...details, code: undefined }), 403);
  answer(await reader.post("/api/signup", details), 201);
});

check("signing up refuses bad addresses", async () => {
  const name = unique();
  for (const email of [name, `${name}@`, `${name}@a@example.com`, `${name} x@example.com`, 7, undefined]) {
    answer(await reader.post("/api/signup", account({ email })), 400);
  }
});

check("passwords are 10 to 100 characters", async () => {
  const ofLength = (length) => ({ password: password.repeat(5).slice(0, length) });
  for (const length of [9, 101]) answer(await reader.post("/api/signup", account(ofLength(length))), 400);
  for (const length of [10, 100]) await signUp(ofLength(length));
});

check("writers' names are 1 to 50 characters", async () => {
  for (const name of ["   ", "n".repeat(51), undefined])
    answer(await reader.post("/api/signup", account({ name })), 400);
  for (const name of ["n", "n".repeat(50)]) await signUp({ name });
});

check("an address has one account whatever its capitals", async () => {
  const { profile } = await signUp();
  answer(await reader.post("/api/signup", account({ email: profile.email.toUpperCase() })), 409);
});

check("simultaneous sign-ups with one address make one account", async () => {
  const details = account();
  tally(await together(5, () => reader.post("/api/signup", details)), { 201: 1, 409: 4 });
});

check("signing in ignores capitals in the address", async () => {
  const { profile } = await signUp();
  const again = await signIn(profile.email.toUpperCase());
  fields("writer", again.profile, { id: profile.id, email: profile.email });
  fields("me", answer(await again.get("/api/me"), 200), { id: profile.id });
});

check("a wrong password and an unknown address look the same", async () => {
  const { profile } = await signUp();
  const wrong = answer(await reader.post("/api/login", { email: profile.email, password: `${password}x` }), 401);
  const unknown = answer(await reader.post("/api/login", { email: account().email, password }), 401);
  equal("message", unknown.error, wrong.error);
});

check("signing out ends that session only", async () => {
  const first = await signUp();
  const second = await signIn(first.profile.email);
  answer(await first.post("/api/logout"), 204);
  answer(await first.get("/api/me"), 401);
  answer(await second.get("/api/me"), 200);
});

check("writers' routes need a session", async () => {
  const { article } = await published();
  answer(await reader.get("/api/me"), 401);
  answer(await reader.get("/api/me/articles"), 401);
  answer(await reader.post("/api/logout"), 401);
  answer(await reader.post("/api/articles", piece()), 401);
  answer(await tryEdit(reader, article, { title: "Changed" }), 401);
  answer(await reader.delete(path(article)), 401);
});

check("writes with another site's Origin are refused", async () => {
  const { writer, article } = await published();
  const elsewhere = client({ ...writer.headers, Origin: "https://elsewhere.example" });
  answer(await elsewhere.post("/api/articles", piece()), 403);
  answer(await tryEdit(elsewhere, article, { title: "Changed" }), 403);
  answer(await elsewhere.delete(path(article)), 403);
  equal("titles", pluck(await desk(writer), "title"), [article.title]);
});

check("a new article is a draft with the stated fields", async () => {
  const writer = await signUp();
  const title = `Notes ${unique()}`;
  const body = "  Café by the lock.\n\nSecond line.\n";
  const article = await draft(writer, { title: ` ${title} `, body, unknownField: true });
  fields("article", article, {
    title,
    body,
    tags: [],
    status: "draft",
    version: 1,
    commentCount: 0,
    publishedAt: null,
  });
  fields("author", article.author, { id: writer.profile.id, name: writer.profile.name });
  isTime("createdAt", article.createdAt);
});

check("titles are 1 to 120 characters", async () => {
  const writer = await signUp();
  for (const title of ["   ", "t".repeat(121), 5, undefined]) {
    answer(await writer.post("/api/articles", piece({ title })), 400);
  }
  await draft(writer, { title: unique().padEnd(120, "t") });
});

check("bodies are 1 to 20,000 characters", async () => {
  const writer = await signUp();
  const longest = "canal boat".repeat(2000);
  for (const body of ["", `${longest}s`, undefined]) answer(await writer.post("/api/articles", piece({ body })), 400);
  const article = await draft(writer, { body: longest });
  equal("stored length", (await read(article, writer)).body.length, 20_000);
});

check("tags follow the rules and keep their order", async () => {
  const writer = await signUp();
  const five = ["zinc", "a", "lock-9", "t".repeat(30), "boats"];
  for (const tags of [[...five, "six"], ["Boats"], ["two words"], [""], ["t".repeat(31)], ["a", "a"], [1], "boats"]) {
    answer(await writer.post("/api/articles", piece({ tags })), 400);
  }
  equal("tags", (await read(await draft(writer, { tags: five }), writer)).tags, five);
});

check("broken JSON is 400", async () => {
  const { writer, article } = await published();
  answer(await writer.post("/api/articles", '{"title":'), 400);
  answer(await reader.post(commentsPath(article), "{"), 400);
});

check("slugs are made from titles", async () => {
  const writer = await signUp();
  const word = unique();
  equal("slug", (await draft(writer, { title: `"What's ON" -- Café, ${word}!` })).slug, `what-s-on-caf-${word}`);
  const { slug } = await draft(writer, { title: "?!" });
  holds("fallback slug", slug, "article or article-N", (value) => /^article(-\d+)?$/.test(value));
});

check("a repeated title takes the first free slug", async () => {
  const [writer, other] = await together(2, () => signUp());
  const title = unique();
  const articles = [await draft(writer, { title }), await draft(other, { title }), await draft(writer, { title })];
  equal("slugs", pluck(articles, "slug"), [title, `${title}-2`, `${title}-3`]);
  answer(await other.delete(path(articles[1])), 204);
  equal("freed slug", (await draft(writer, { title })).slug, `${title}-2`);
});

check("simultaneous articles with one title are all saved", async () => {
  const writer = await signUp();
  const title = unique();
  const articles = await together(4, () => draft(writer, { title }));
  equal("slugs", pluck(articles, "slug").sort(), [title, `${title}-2`, `${title}-3`, `${title}-4`]);
});

check("Markdown is rendered", async () => {
  const body = "## Locks\n\n**bold** and *soft* and `gate`\n\n- one\n- two\n\n> said\n\n[map](https://example.com/map)";
  const { html } = await read((await published({ body })).article);
  for (const tag of ["h2", "strong", "em", "code", "li", "blockquote", "a"]) {
    holds("html", html, `a ${tag} element`, (value) => new RegExp(`<${tag}[\\s>]`).test(value));
  }
  holds("html", html, "the link's address", (value) => value.includes("example.com"));
});

check("typed HTML and javascript: links are not passed through", async () => {
  const body =
    "<script>void 0</script>\n\nA <img src=x onerror=void(0)> b\n\n[a](javascript:void0) [b](JavaScript:void0)";
  const article = await read((await published({ body })).article);
  isText("html", article.html);
  holds(
    "html",
    article.html,
    "no script, img or javascript: link",
    (value) => !/<script|<img|<a\s[^>]*href\s*=\s*["']?\s*javascript:/i.test(value),
  );
  equal("body", article.body, body);
});

check("a draft exists only for its writer", async () => {
  const [writer, other] = await together(2, () => signUp());
  const article = await draft(writer);
  answer(await reader.get(path(article)), 404);
  answer(await other.get(path(article)), 404);
  answer(await tryEdit(other, article, { status: "published" }), 404);
  answer(await other.delete(path(article)), 404);
  fields("draft", await read(article, writer), { status: "draft", version: 1 });
});

check("drafts stay out of public lists, even for their writer", async () => {
  const writer = await signUp();
  const tag = unique();
  await draft(writer, { tags: [tag] });
  for (const caller of [reader, writer]) fields("list", await list(`?tag=${tag}`, caller), { articles: [], total: 0 });
  equal("tag counts", await tagCounts(tag), []);
});

check("publishing makes an article public", async () => {
  await nextSecond();
  const { article } = await published();
  fields("article", await read(article), { title: article.title, status: "published", version: 2 });
  isTime("publishedAt", article.publishedAt);
  const front = await list("");
  equal("page", front.page, 1);
  fields("first in the list", front.articles[0], { slug: article.slug, body: undefined, html: undefined });
});

check("readers never see a writer's address", async () => {
  const tag = unique();
  const { writer, article } = await published({ tags: [tag] });
  const seen = JSON.stringify([await read(article), await list(`?tag=${tag}`)]);
  holds("public answers", seen, "no email address", (value) => !value.includes(writer.profile.email));
});

check("an edit changes only what it names, and never the slug", async () => {
  const { writer, article } = await published({ tags: ["boats", "locks"] });
  const { slug, body, tags, publishedAt } = article;
  const renamed = await edit(writer, article, { title: "Renamed" });
  fields("renamed", renamed, { title: "Renamed", version: 3, status: "published", slug, body, tags, publishedAt });
  await edit(writer, renamed, { body: "Herons", tags: ["birds"] });
  const stored = await read(article);
  fields("rewritten", stored, { title: "Renamed", body: "Herons", tags: ["birds"], version: 4 });
  holds("html", stored.html, "the new body", (value) => value.includes("Herons"));
});

check("an invalid edit changes nothing", async () => {
  const { writer, article } = await published();
  for (const bad of [{ version: undefined }, { version: "2" }, { status: "hidden" }, { body: "" }, { tags: ["NO"] }]) {
    answer(await tryEdit(writer, article, { title: "Changed", ...bad }), 400);
  }
  fields("article", await read(article), { title: article.title, version: 2 });
});

check("an edit from an old version changes nothing", async () => {
  const { writer, article } = await published({ tags: ["boats"] });
  answer(await tryEdit(writer, article, { version: 1, title: "Stale", tags: ["stale"] }), 409);
  fields("article", await read(article), { title: article.title, tags: ["boats"], version: 2 });
});

check("exactly one simultaneous edit wins", async () => {
  const { writer, article } = await published();
  const changes = (index) => ({ title: `Edit ${index}`, tags: [`edit-${index}`] });
  const responses = await together(6, (index) => tryEdit(writer, article, changes(index)));
  tally(responses, { 200: 1, 409: 5 });
  const winner = responses.findIndex(({ status }) => status === 200);
  fields("article", await read(article), { ...changes(winner), version: 3 });
});

check("another writer cannot change a published article", async () => {
  const { article } = await published();
  const other = await signUp();
  answer(await tryEdit(other, article, { title: "Mine" }), 403);
  answer(await tryEdit(other, article, { title: "", version: 1 }), 403);
  answer(await other.delete(path(article)), 403);
  fields("article", await read(article), { title: article.title, version: 2 });
});

check("publishing again keeps the first time and the comments", async () => {
  const { writer, article } = await published();
  const { id } = await comment(article);
  const hidden = await edit(writer, article, { status: "draft" });
  answer(await reader.get(path(article)), 404);
  await nextSecond();
  const back = await edit(writer, hidden, { status: "published" });
  equal("publishedAt", [hidden.publishedAt, back.publishedAt], [article.publishedAt, article.publishedAt]);
  equal("comments", pluck(await comments(article), "id"), [id]);
});

check("deleting removes an article, its tags and its comments", async () => {
  const tag = unique();
  const { writer, article } = await published({ tags: [tag] });
  await comment(article);
  answer(await writer.delete(path(article)), 204);
  answer(await writer.get(path(article)), 404);
  answer(await writer.delete(path(article)), 404);
  const successor = await publish(writer, { title: article.title });
  fields("successor", successor, { slug: article.slug, commentCount: 0 });
  equal("comments", await comments(successor), []);
  equal("tag counts", await tagCounts(tag), []);
});

check("a writer's list holds only their own, newest first", async () => {
  const { writer, article } = await published();
  await published();
  await nextSecond();
  const later = await draft(writer);
  equal("slugs", pluck(await desk(writer), "slug"), [later.slug, article.slug]);
});

check("the public list is ordered by publication, not creation", async () => {
  const writer = await signUp();
  const tag = unique();
  const createdFirst = await draft(writer, { tags: [tag] });
  const publishedFirst = await publish(writer, { tags: [tag] });
  await nextSecond();
  await edit(writer, createdFirst, { status: "published" });
  await edit(writer, publishedFirst, { title: "Touched" });
  equal("slugs", pluck((await list(`?tag=${tag}`)).articles, "slug"), [createdFirst.slug, publishedFirst.slug]);
});

check("the public list has ten to a page", async () => {
  const writer = await signUp();
  const tag = unique();
  const articles = await together(12, () => publish(writer, { tags: [tag] }));
  const pages = await together(3, (index) => list(`?tag=${tag}&page=${index + 1}`));
  const summary = pages.map(({ page, total, articles }) => [page, total, articles.length]);
  equal("page, total and length", summary, [
    [1, 12, 10],
    [2, 12, 2],
    [3, 12, 0],
  ]);
  equal("slugs", pages.flatMap((page) => pluck(page.articles, "slug")).sort(), pluck(articles, "slug").sort());
});

check("a bad page number is 400", async () => {
  for (const page of ["0", "-1", "1.5", "two"]) answer(await reader.get(`/api/articles?page=${page}`), 400);
});

check("the tag filter matches whole tags", async () => {
  const tag = unique();
  const { writer, article } = await published({ tags: ["boats", tag] });
  await publish(writer, { tags: [`${tag}-more`] });
  const { articles } = await list(`?tag=${tag}`);
  equal("slugs", pluck(articles, "slug"), [article.slug]);
  equal("tags", articles[0].tags, ["boats", tag]);
});

check("tags are ordered by count and then alphabetically", async () => {
  const prefix = unique();
  const [a, b, c] = ["a", "b", "c"].map((letter) => prefix + letter);
  const { writer } = await published({ tags: [c, b] });
  await publish(writer, { tags: [c, a] });
  await draft(writer, { tags: [b] });
  equal("tag counts", await tagCounts(prefix), [
    [c, 2],
    [a, 1],
    [b, 1],
  ]);
});

check("readers' comments come back as plain text, oldest first", async () => {
  const { article } = await published();
  const text = "<b>Fish</b> & *chips*";
  const first = await comment(article, { name: " Angler ", text: ` ${text} ` });
  fields("comment", first, { name: "Angler", text });
  isText("id", first.id);
  isTime("createdAt", first.createdAt);
  await nextSecond();
  await comment(article);
  equal("texts", pluck(await comments(article), "text"), [text, remark.text]);
});

check("comments keep to their limits", async () => {
  const { article } = await published();
  for (const bad of [{ name: " " }, { name: "n".repeat(51) }, { text: " " }, { text: "t".repeat(1001) }, { text: 3 }]) {
    answer(await reader.post(commentsPath(article), { ...remark, ...bad }), 400);
  }
  await comment(article, { name: "n".repeat(50), text: "t".repeat(1000) });
  fields("article", await read(article), { commentCount: 1 });
});

check("drafts and unknown articles have no comment routes", async () => {
  const writer = await signUp();
  for (const article of [await draft(writer), { slug: unique() }]) {
    for (const caller of [reader, writer]) {
      answer(await caller.get(commentsPath(article)), 404);
      answer(await caller.post(commentsPath(article), remark), 404);
    }
  }
});

check("simultaneous comments are all kept and leave the version alone", async () => {
  const { article } = await published();
  const posted = await together(8, (index) => comment(article, { text: `Comment ${index}` }));
  equal("ids", pluck(await comments(article), "id").sort(), pluck(posted, "id").sort());
  fields("article", await read(article), { commentCount: 8, version: 2 });
});

check("only the article's writer removes a comment", async () => {
  const { writer, article } = await published();
  const other = await signUp();
  const target = commentPath(article, await comment(article));
  answer(await reader.delete(target), 401);
  answer(await other.delete(target), 403);
  answer(await writer.delete(target), 204);
  answer(await writer.delete(target), 404);
  fields("article", await read(article), { commentCount: 0 });
});

check("a comment cannot be removed through a different article", async () => {
  const [mine, theirs] = await together(2, () => published());
  const posted = await comment(theirs.article);
  answer(await mine.writer.delete(commentPath(mine.article, posted)), 404);
  equal("ids", pluck(await comments(theirs.article), "id"), [posted.id]);
});

changeCheck("comments start open, in lists too", async () => {
  const tag = unique();
  const { writer, article } = await published({ tags: [tag] });
  equal("article", (await read(article)).commentsOpen, true);
  equal("public list", pluck((await list(`?tag=${tag}`)).articles, "commentsOpen"), [true]);
  equal("own list", pluck(await desk(writer), "commentsOpen"), [true]);
});

changeCheck("closing is an ordinary versioned edit", async () => {
  const { writer, article } = await published();
  const closed = await edit(writer, article, { commentsOpen: false });
  fields("closed", closed, { commentsOpen: false, version: 3, title: article.title });
  answer(await tryEdit(writer, article, { commentsOpen: true }), 409);
  await edit(writer, closed, { title: "Renamed" });
  fields("after another edit", await read(article), { commentsOpen: false, version: 4 });
});

changeCheck("a closed article refuses everyone's comments until reopened", async () => {
  const { writer, article } = await published();
  const sibling = await publish(writer);
  const closed = await edit(writer, article, { commentsOpen: false });
  for (const caller of [reader, writer]) answer(await caller.post(commentsPath(article), remark), 409);
  await comment(sibling);
  await edit(writer, closed, { commentsOpen: true });
  await comment(article);
  fields("article", await read(article), { commentsOpen: true, commentCount: 1 });
});

changeCheck("earlier comments can still be read and removed", async () => {
  const { writer, article } = await published();
  const posted = await comment(article);
  fields("closed", await edit(writer, article, { commentsOpen: false }), { commentsOpen: false, commentCount: 1 });
  equal("ids", pluck(await comments(article), "id"), [posted.id]);
  answer(await writer.delete(commentPath(article, posted)), 204);
});

changeCheck("commentsOpen must be true or false", async () => {
  const { writer, article } = await published();
  for (const commentsOpen of ["false", 0, null]) answer(await tryEdit(writer, article, { commentsOpen }), 400);
  fields("article", await read(article), { commentsOpen: true, version: 2 });
});

changeCheck("only the article's writer closes comments", async () => {
  const { article } = await published();
  answer(await tryEdit(reader, article, { commentsOpen: false }), 401);
  answer(await tryEdit(await signUp(), article, { commentsOpen: false }), 403);
  fields("article", await read(article), { commentsOpen: true });
});

await run();
