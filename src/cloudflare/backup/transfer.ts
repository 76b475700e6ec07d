import { once } from "node:events";
import { createReadStream, createWriteStream, statSync } from "node:fs";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../domain/errors.ts";
import { diskFull, isDiskFull } from "../../store/files/disk.ts";
import type { Account } from "../deploy/account.ts";
import { noAnswer, type Reply, settled } from "../deploy/api.ts";

const IDLE_MS = 120_000;

type Transfer = { path: string; file: string; headers?: Record<string, string>; signal?: AbortSignal };

/** Not fetch, which would unpack an object that is stored compressed. */
function open({ id, login }: Account, method: string, { path, headers, signal }: Transfer): http.ClientRequest {
  const url = new URL(login.apiUrl);
  const options = { method, path: `${url.pathname}/accounts/${id}${path}`, signal, timeout: IDLE_MS };
  const client = url.protocol === "https:" ? https : http;
  const request = client.request(url, { ...options, headers: { ...login.headers, ...headers } });
  // A fault after the answer has begun reaches whoever reads the answer.
  return request.on("error", () => {}).on("timeout", () => request.destroy(new Error("it fell silent")));
}

async function replyOf(response: IncomingMessage): Promise<Reply> {
  const envelope = ((await json(response).catch(() => null)) ?? {}) as Reply["envelope"];
  return { status: response.statusCode ?? 0, envelope, retryAfter: response.headers["retry-after"] };
}

async function retried({ path, file, signal }: Transfer, attempt: () => Promise<Reply>): Promise<boolean> {
  const guarded = () =>
    attempt().catch((error: unknown) => {
      if (isDiskFull(error)) throw diskFull(file, error);
      return noAnswer(messageOf(error));
    });
  return (await settled(path, guarded, signal)) !== undefined;
}

/** Streams a value into a file. False when there is no such value. */
export const download = (account: Account, transfer: Transfer): Promise<boolean> =>
  retried(transfer, async () => {
    const [response] = (await once(open(account, "GET", transfer).end(), "response")) as [IncomingMessage];
    if (response.statusCode !== 200) return replyOf(response);
    await pipeline(response, createWriteStream(transfer.file, { mode: 0o600 }));
    return { status: 200, envelope: { success: true } };
  });

/** False when there is no such place to put it. */
export const upload = (account: Account, transfer: Transfer): Promise<boolean> =>
  retried(transfer, async () => {
    const headers = { ...transfer.headers, "content-length": String(statSync(transfer.file).size) };
    const request = open(account, "PUT", { ...transfer, headers });
    const answered = once(request, "response");
    // A refusal can come before the body is sent, and says more than the broken pipe does.
    pipeline(createReadStream(transfer.file), request).catch(() => {});
    return replyOf((await answered)[0]);
  });
