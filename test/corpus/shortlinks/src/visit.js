import { html, page } from "./factory/http.js";
import { countClick, findLink, lookupUrl } from "./links.js";

const NO_STORE = { "Cache-Control": "no-store" };
const NON_ASCII = /\P{ASCII}+/gu;

/** @type {Handler} */
export async function follow({ request, env, ctx, params }) {
  const destination = await lookupUrl(env, params.slug);
  if (!destination) return noSuchLinkPage();

  if (request.method === "GET") ctx.waitUntil(countClick(env, params.slug));
  // Built by hand, because Response.redirect would normalise the destination.
  return new Response(null, {
    status: 302,
    headers: { ...NO_STORE, Location: encodeNonAscii(destination) },
  });
}

/** @type {Handler} */
export async function preview({ env, url, params }) {
  const link = await findLink(env, params.slug);
  if (!link) return noSuchLinkPage();

  const content = html`<h1>Link preview</h1>
      <p>Short link: <strong>${url.origin}/${link.slug}</strong></p>
      <p>Destination: <a href="${link.url}" rel="noreferrer">${link.url}</a></p>
      <p>Clicks: ${link.clicks}</p>`;
  return page(layout("Link preview", content), 200, NO_STORE);
}

/** @type {Handler} */
export async function notFound() {
  return noSuchLinkPage();
}

/** A header can only carry ASCII; everything that is ASCII stays exactly as typed. */
function encodeNonAscii(text) {
  return text.replace(NON_ASCII, (characters) => encodeURIComponent(characters));
}

function noSuchLinkPage() {
  const content = html`<h1>no such link</h1>
      <p>Check the address for typos. Upper and lower case matter.</p>`;
  return page(layout("No such link", content), 404, NO_STORE);
}

function layout(title, content) {
  return html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <link rel="stylesheet" href="/base.css">
  </head>
  <body>
    <main>
      ${content}
    </main>
  </body>
</html>`;
}
