import { html, page } from "./factory/http.js";
import { claimDownload, findFile, statusOf } from "./files.js";

const LINK_HEADERS = { "Cache-Control": "no-store", "X-Robots-Tag": "noindex" };
const KB = 1024;
const MB = 1024 * KB;

/** @type {Handler} */
export async function linkPage({ env, params }) {
  const now = Date.now();
  const row = await findFile(env, params.id, now);
  if (!row) return notFoundPage();
  return statusOf(row, now) === "live" ? detailsPage(row) : gonePage();
}

/** @type {Handler} */
export async function download({ env, params }) {
  const now = Date.now();
  const row = await findFile(env, params.id, now);
  if (!row) return notFoundPage();
  if (statusOf(row, now) !== "live") return gonePage();

  // Opened before counting, so that cleanup cannot remove it from under the last download.
  const object = await env.FILES.get(row.id);
  if (!object) return gonePage();
  if (!(await claimDownload(env, row.id, Date.now()))) {
    await object.body.cancel();
    return gonePage();
  }
  return attachment(object, row.name);
}

function attachment(object, name) {
  return new Response(object.body, {
    headers: {
      ...LINK_HEADERS,
      "Content-Type": "application/octet-stream",
      "Content-Length": String(object.size),
      "Content-Disposition": `attachment; filename="${asciiName(name)}"; filename*=UTF-8''${encodeName(name)}`,
      "X-Content-Type-Options": "nosniff",
    },
  });
}

/** The name for clients that ignore filename*: accents dropped, anything else unsafe replaced. */
function asciiName(name) {
  const unaccented = name.normalize("NFD").replace(/\p{M}/gu, "");
  return unaccented.replace(/[^ -~]|["\\/%;]/gu, "_") || "file";
}

/** RFC 5987 encoding, which is a little stricter than encodeURIComponent. */
function encodeName(name) {
  return encodeURIComponent(name).replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function detailsPage(row) {
  const content = html`<p>Size: ${formatSize(row.size)}</p>
      <p>Expires: ${formatTime(row.expires_at)}</p>
      <p>Downloads left: ${row.max_downloads - row.downloads}</p>
      <form method="post" action="/f/${row.id}/download">
        <button type="submit">Download</button>
      </form>`;
  return smallPage(200, row.name, content);
}

function gonePage() {
  const content = html`<p>If you still need it, ask the sender for a new link.</p>`;
  return smallPage(410, "this file is no longer available", content);
}

function notFoundPage() {
  return smallPage(404, "not found", html`<p>Check that you copied the whole link.</p>`);
}

function smallPage(status, heading, content) {
  const markup = html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${heading} - filedrop</title>
    <link rel="stylesheet" href="/base.css">
  </head>
  <body>
    <main>
      <h1>${heading}</h1>
      ${content}
    </main>
  </body>
</html>`;
  return page(markup, status, LINK_HEADERS);
}

function formatSize(bytes) {
  if (bytes < KB) return `${bytes} bytes`;
  return bytes < MB ? `${(bytes / KB).toFixed(1)} KB` : `${(bytes / MB).toFixed(1)} MB`;
}

/** Like "2027-03-11 14:05 UTC". */
function formatTime(ms) {
  return `${new Date(ms).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
