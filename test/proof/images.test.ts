import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { SMALLEST_IMAGE } from "../../src/rules/scenario/images.ts";
import { fillBytes } from "../../src/rules/scenario/templates.ts";
import { checkValue } from "../../src/rules/scenario/value-gates.ts";

const browser = createBrowserPool(process.env);
afterAll(() => browser.close());

const scope = { variables: new Map(), secrets: {}, seed: "seed", origin: "", now: 0 };
const FORMATS = ["png", "jpeg"];

test.each(FORMATS)("a %s has exactly the size asked for, and differs by its seed", async (format) => {
  const sized = fc.property(fc.integer({ min: SMALLEST_IMAGE, max: 200_000 }), ($bytes) => {
    const [one, other] = [1, 2].map((seed) => Buffer.from(fillBytes({ $bytes, format, seed }, scope)));
    return one?.length === $bytes && !other?.equals(one);
  });
  await fc.assert(sized, { seed: 1, examples: [[SMALLEST_IMAGE]] });
});

test.each(FORMATS)("Chromium decodes a %s, small or large", async (format) => {
  const page = await (await browser.newContext({})).newPage();
  for (const $bytes of [SMALLEST_IMAGE, 2_097_152]) {
    const data = Buffer.from(fillBytes({ $bytes, format }, scope)).toString("base64");
    const lastPixel = `(async () => {
      const bitmap = await createImageBitmap(await (await fetch("data:image/${format};base64,${data}")).blob());
      const canvas = new OffscreenCanvas(64, 48).getContext("2d");
      canvas.drawImage(bitmap, 0, 0);
      return [...canvas.getImageData(63, 47, 1, 1).data];
    })()`;
    expect(await page.evaluate(lastPixel)).toEqual([128, 128, 128, 255]);
  }
});

test("$base64 and $hex give their bytes", () => {
  expect([...fillBytes({ $hex: "00fF" }, scope)]).toEqual([0, 255]);
  expect([...fillBytes({ $base64: "AP8=" }, scope)]).toEqual([0, 255]);
});

test.each([
  { value: { $bytes: SMALLEST_IMAGE - 1, format: "png" }, use: "bytes" },
  { value: { $bytes: 1000, format: "tiff" }, use: "bytes" },
  { value: { $hex: "ffd" }, use: "bytes" },
  { value: { $base64: "not base64!" }, use: "bytes" },
  { value: { $base64: "AP8=" }, use: "value" },
] as const)("the gates refuse $value as $use", ({ value, use }) => {
  const codes: string[] = [];
  checkValue(value, { variables: new Set(), secrets: new Set(), report: (code) => codes.push(code) }, use);
  expect(codes).toEqual(["bad_operator"]);
});
