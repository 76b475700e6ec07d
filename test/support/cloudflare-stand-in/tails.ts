import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type WebSocket, WebSocketServer } from "ws";
import { type Account, found, Refusal, type Routes } from "./account.ts";

const MOST_TAILS = 10;

/** Sends what workerd traces of each Worker to whoever tails it. */
export async function openTails(account: Account) {
  const tails = new Map<string, { worker: string; socket?: WebSocket }>();
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket, { url = "" }) => {
    const tail = tails.get(url.slice(1));
    if (tail && socket.protocol === "trace-v1") tail.socket = socket;
    else socket.terminate();
  });
  await once(server, "listening");
  const dropAll = (): void => {
    for (const socket of server.clients) socket.terminate();
  };
  const routes: Routes = {
    "POST /workers/scripts/*/tails"({ params: [worker = ""] }) {
      found(account.workers.get(worker), 10007, "Worker");
      if (tails.size >= MOST_TAILS) throw new Refusal(400, 10057, "This Worker has too many tails.");
      const id = randomUUID();
      tails.set(id, { worker });
      return { id, url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}/${id}` };
    },
    "DELETE /workers/scripts/*/tails/*": ({ params: [, id = ""] }) => tails.delete(id),
  };
  return {
    routes,
    /** How many have been made and not given back. */
    count: () => tails.size,
    send(worker: string, trace: unknown): void {
      for (const tail of tails.values())
        if (tail.worker === worker) tail.socket?.send(Buffer.from(JSON.stringify(trace)));
    },
    dropAll,
    close(): void {
      dropAll();
      server.close();
    },
  };
}
