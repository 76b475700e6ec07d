import { DurableObject } from "cloudflare:workers";
import { HttpError, json, randomToken } from "./factory/http.js";

async function cancel({ DB }, id, wareId) {
  await DB.batch([
    DB.prepare("DELETE FROM orders WHERE id = ?").bind(id),
    DB.prepare("UPDATE wares SET stock = stock + 1 WHERE id = ?").bind(wareId),
  ]);
  throw new HttpError(503, "Order again.");
}

export async function order({ env, params }) {
  const id = randomToken();
  const insert = env.DB.prepare("INSERT INTO orders VALUES (?, ?, 'placed')").bind(id, params.id);
  const take = env.DB.prepare("UPDATE wares SET stock = stock - 1 WHERE id = ?").bind(params.id);
  await env.DB.batch([insert, take]);
  try {
    await env.PACKING.send({ id });
  } catch {
    await cancel(env, id, params.id);
  }
  return json({ id }, 202);
}

export async function pack({ batch, env }) {
  for (const message of batch.messages) {
    try {
      await env.DB.prepare("UPDATE orders SET status = 'packed' WHERE id = ?").bind(message.body.id).run();
    } catch {
      message.retry();
    }
  }
}

export async function ship({ env }) {
  const { results } = await env.DB.prepare("SELECT id FROM orders WHERE status = 'packed'").all();
  if (results.length === 0) return;
  const pickup = await fetch("https://carrier.example/pickups", { method: "POST", body: JSON.stringify(results) });
  if (pickup.ok) await env.DB.prepare("UPDATE orders SET status = 'shipped' WHERE status = 'packed'").run();
}

export async function addPhoto({ env, params, body }) {
  if (!(body.photo instanceof File)) throw new HttpError(422, "Choose a photo.");
  const ware = await env.DB.prepare("SELECT id FROM wares WHERE id = ?").bind(params.id).first();
  if (!ware) throw new HttpError(404, "No such ware.");
  await env.PHOTOS.put(params.id, body.photo);
  return json({ size: body.photo.size }, 201);
}

export class Bell extends DurableObject {
  async ring() {
    await this.ctx.storage.put("rings", ((await this.ctx.storage.get("rings")) ?? 0) + 1);
  }
}

export async function ring({ env }) {
  await env.BELL.getByName("market").ring();
  return new Response(null, { status: 204 });
}
