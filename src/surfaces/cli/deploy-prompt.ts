import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { DeployPlan } from "../../domain/deploy.ts";
import type { Terminal } from "./invocation.ts";
import { plainText } from "./sanitize.ts";

const PASTE_MS = 100;

export type Prompt = {
  /** Undefined after Ctrl-C or Ctrl-D. */
  ask(question: string, options?: { hidden: boolean }): Promise<string | undefined>;
  close(): void;
};

/** One reader for a whole conversation, so that the terminal never echoes between two questions. */
export function openPrompt({ stdin, err, signal }: Terminal): Prompt {
  let hidden = true;
  const output = new Writable({
    write(chunk, _encoding, done) {
      if (!hidden) err.write(String(chunk));
      done();
    },
  });
  const reader = createInterface({ input: stdin, output, terminal: true, historySize: 0, signal });
  const lines = reader[Symbol.asyncIterator]();
  let closed = false;
  let unread = 0;
  reader.on("line", () => {
    unread += 1;
  });

  /** A pasted key has several lines, and the later ones must not answer the next question. */
  async function restOfPaste(): Promise<string[]> {
    await sleep(PASTE_MS);
    if (!closed && reader.line !== "") reader.write("\n");
    const rest: string[] = [];
    for (; unread > 0; unread -= 1) rest.push((await lines.next()).value);
    return rest;
  }

  reader.once("close", () => {
    closed = true;
  });
  return {
    async ask(question, options) {
      if (closed) return undefined;
      hidden = false;
      reader.setPrompt(question);
      reader.prompt();
      hidden = options?.hidden ?? false;
      const { value, done } = await lines.next();
      if (!done) unread -= 1;
      const rest = hidden && !done ? await restOfPaste() : [];
      if (hidden || done) err.line();
      hidden = true;
      return done ? undefined : [value, ...rest].join("\n");
    },
    close: () => reader.close(),
  };
}

/** Undefined when the person gives up. Optional secrets are offered on a first deploy only. */
export async function askSecrets(
  prompt: Prompt,
  { err }: Terminal,
  { missingSecrets, live }: Pick<DeployPlan, "missingSecrets" | "live">,
): Promise<Record<string, string> | undefined> {
  const secrets: Record<string, string> = {};
  for (const { name, purpose, optional } of missingSecrets.filter((secret) => !secret.optional || !live)) {
    err.line(plainText(`${name}: ${purpose}`));
    let value: string | undefined;
    do value = (await prompt.ask(`Value (hidden${optional ? "; Enter to skip" : ""}): `, { hidden: true }))?.trim();
    while (value === "" && !optional);
    if (value === undefined) return undefined;
    if (value) secrets[name] = value;
  }
  return secrets;
}

export async function readSecret(terminal: Terminal, name: string): Promise<string> {
  if (!terminal.stdin.isTTY) return (await text(terminal.stdin)).trimEnd();
  const prompt = openPrompt(terminal);
  const typed = await prompt.ask(`Value of ${plainText(name)} (hidden): `, { hidden: true }).finally(prompt.close);
  return typed?.trim() ?? "";
}
