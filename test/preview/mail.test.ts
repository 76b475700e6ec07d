import * as fc from "fast-check";
import { expect, test } from "vitest";
import { linksIn, readMail } from "../../src/operations/preview/mail.ts";

const [from, to, subject, text] = ["app@example.com", "kim@example.com", "Hello", "Go <https://example.com/a?b=1&c=2>"];
const html = '<style>p {}</style><p><a href="https://example.com/a?b=1&amp;c=2">Go</a></p>';

test.each([
  ["flat fields", { From: from, To: to, Subject: subject, TextBody: text }],
  ["HTML alone", { from, to: [to], subject, html }],
  ["a link in the HTML part alone", { from, to, subject, text: "See the HTML.", html }],
  [
    "nested recipients and typed parts",
    {
      personalizations: [{ to: [{ email: to, name: "Kim" }] }],
      from: { name: "App", email: from },
      subject,
      content: [{ type: "text/plain", value: text }],
    },
  ],
  [
    "a list of messages",
    { Messages: [{ From: { Email: from }, To: [{ Email: to }], Subject: subject, HTMLPart: html }] },
  ],
])("mail is read from %s", async (_name, body) => {
  expect(await readMail("application/json", JSON.stringify(body))).toEqual({ from, to: [to], subject, text });
});

test("mail is read from a form, and a call with no recipient is not mail", async () => {
  const form = new URLSearchParams({ from, to, subject, text }).toString();
  expect(await readMail("application/x-www-form-urlencoded", form)).toEqual({ from, to: [to], subject, text });
  expect(await readMail("application/json", JSON.stringify({ subject, text }))).toBeUndefined();
  expect(await readMail("multipart/form-data", "torn")).toBeUndefined();
});

test("a link is a web address, without the punctuation of its sentence", async () => {
  expect(linksIn("Open (https://example.com/a). Not javascript:alert(1).")).toEqual(["https://example.com/a"]);
  const texts = fc.array(fc.oneof(fc.string(), fc.constantFrom("http://", "javascript:"))).map((all) => all.join(""));
  const holds = (any: string) =>
    linksIn(any).every((link) => any.includes(link) && /^https?:$/.test(new URL(link).protocol));
  await fc.assert(fc.property(texts, holds), { seed: 1 });
});
