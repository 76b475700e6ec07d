import { afterAll, expect, test } from "vitest";
import { baseStylesheet } from "../../src/cloudflare/scaffold/scaffold.ts";
import { type DesignBrief, designSchema } from "../../src/domain/design-brief.ts";
import { auditPage } from "../../src/proof/browser/audit.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { sizeOf } from "../../src/proof/browser/tab.ts";

const pool = createBrowserPool(process.env);
const page = await (await pool.newContext({ viewport: sizeOf("phone") })).newPage();
afterAll(() => pool.close());

async function audit(body: string, design?: DesignBrief) {
  const head = `<meta name="viewport" content="width=device-width"><title>Test</title><style>${baseStylesheet({ design })}</style>`;
  await page.setContent(`<!doctype html><html lang="en">${head}<body>${body}`);
  return auditPage(page, pool.accessible);
}

const long = `<p>${"The river rose in the night. ".repeat(6)}</p>`;
const banner = (role = "") =>
  `<div ${role} style="position: fixed; inset: auto 0 0; height: 9rem; background: white">Offers</div>`;
const lastButton = '<div style="height: 900px"></div><button>Book</button>';
const figures = (cell: string) => `<tr>${`<td ${cell}>$1,200.00</td>`.repeat(6)}</tr>`;
const wide = `<table>${figures('class="num"')}</table>`;
const icon = (side: number) =>
  `<button aria-label="Close" style="min-height: 0; padding: 0; width: ${side}px; height: ${side}px"></button>`;

test.each([
  ["stays under", lastButton + banner(), `${lastButton}<div style="height: 10rem"></div>${banner()}`],
  ["stays under", lastButton + banner(), lastButton + banner('role="status"')],
  ["is split", `<table>${figures("")}</table>`, `<div class="table-scroll" tabindex="0">${wide}</div>`],
  [
    "is split",
    '<p style="width: 3rem">Reservations</p>',
    '<p style="width: 9rem">https://example.com/a/very/long/address</p>',
  ],
  ["only 14 by 14", icon(14), `${icon(24)}<label><input type="checkbox" style="all: revert"> Paid</label>`],
  ["cannot be scrolled to", `<div style="overflow: hidden">${wide}</div>`, `<div style="overflow: auto">${wide}</div>`],
  ["no space between", `<div class="body">${long}${long}</div>`, `<div class="prose">${long}${long}</div>`],
  [
    "smaller than the text",
    `<div style="font-size: 1.5rem"><h2>Spring</h2>${long}</div>`,
    `<div class="prose" style="font-size: 1.5rem"><h2>Spring</h2>${long}</div>`,
  ],
])("the layout is faulted with '%s', and its sound twin is not", async (words, faulty, sound) => {
  expect((await audit(faulty)).layout?.join()).toContain(words);
  expect((await audit(sound)).layout).toEqual([]);
});

const SAMPLER = `<header><a class="brand" href="/">Mill</a><nav><a href="/" aria-current="page">Home</a><a href="/a">About</a></nav>
<button>Write</button><button class="secondary">Sign out</button></header>
<main><div class="hero panel"><p class="eyebrow">News</p><h1>The mill</h1><p class="lede">By the river.</p></div>
<p class="meta"><span>Today</span><a href="/a">More</a></p><p class="empty">Nothing yet.</p><button>Save</button><button class="quiet danger">Delete</button>
${["", "success", "warning", "danger"].map((tone) => `<span class="badge ${tone}">State</span>`).join("")}</main>`;

const { paper, header, type } = designSchema.shape;

test.each(
  paper.options.flatMap((ground, row) => [85, 195, 320].map((hue, column) => ({ ground, hue, at: row + column }))),
)("a design on $ground paper with hue $hue keeps its contrast", async ({ ground, hue, at }) => {
  const chosen = { paper: ground, hue, header: header.options[at % 3], type: type.options[at] };
  const design = designSchema.parse({ brief: ".", density: "airy", corners: "round", ...chosen });
  expect(await audit(SAMPLER, design)).toEqual({ layout: [] });
});
