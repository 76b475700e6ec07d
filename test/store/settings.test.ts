import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../src/store/files/trees.ts";
import { redactorFor } from "../../src/store/log/redact.ts";
import { createRun, readRun } from "../../src/store/runs/runs.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { scratch, scratchSettings, startOf } from "./support.ts";

test("flags win over the environment, and that over .env", () => {
  const cwd = scratch();
  const file =
    "WORKERWRIGHT_MODEL=file\r\n  WORKERWRIGHT_BUILDER_MODEL = “builder”\r\nWORKERWRIGHT_OUT=apps # here\r\n";
  writeFileSync(join(cwd, ".env"), `\ufeff${file}`, "utf16le");
  const env = { WORKERWRIGHT_MODEL: "env", WORKERWRIGHT_DESIGNER_MODEL: "own", WORKERWRIGHT_HOME: "" };
  expect(loadSettings({}, cwd, env)).toMatchObject({
    models: { planner: "env", engineer: "builder", designer: "own" },
    home: join(cwd, ".workerwright"),
    out: join(cwd, "apps"),
  });
  expect(new Set(Object.values(loadSettings({ model: "flag" }, cwd, env).models))).toEqual(new Set(["flag"]));
});

const KEY = 'sk-9f/Q+z"7 Lm?2Xw41';
const base64 = (text: string): string => Buffer.from(text).toString("base64");

test.each([
  KEY,
  encodeURIComponent(KEY),
  JSON.stringify(KEY),
  ...["", "a", "ab"].map((user) => base64(`${user}:${KEY}!`)),
])("a key is redacted from %s", (text) => {
  expect(redactorFor(scratchSettings({ ACME_API_KEY: KEY }))(text)).toMatch(/^.{0,5}\[redacted\].{0,5}$/);
});

test("short, common and unrelated values are left alone", () => {
  const env = {
    A_KEY: "none",
    DB_PASSWORD: "password",
    MAX_TOKEN: "20000000",
    A_KEY_FILE: "/keys/a",
    PATH: "/usr/local/bin",
  };
  const text = Object.values(env).join(" ");
  expect(redactorFor(scratchSettings(env))(text)).toBe(text);
});

test("keys and the app's own secrets reach neither events nor text blobs", () => {
  const settings = scratchSettings({ ACME_API_KEY: KEY });
  const start = startOf(settings);
  writeFiles(start.appDir, {
    ".dev.vars": "HOOK=https://chat.test/t0k3n\nB=change-me",
    ".dev.vars.example": "B=change-me",
  });
  const journal = createRun(settings, start);
  const text = `${KEY} https://chat.test/t0k3n change-me`;
  const clean = "[redacted] [redacted] change-me";
  journal.append({ type: "question.answered", question: "Q1", asked: "", text });
  expect(readRun(settings).run.answers[0]?.text).toBe(clean);
  expect(journal.text(journal.put(text))).toBe(clean);
  expect(journal.json(journal.putJson({ [KEY]: [text] }))).toEqual({ "[redacted]": [clean] });
  journal.close();
});
