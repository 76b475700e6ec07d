// The queue consumer. Each message is a job, {deliveryId, round, attempt}: one try of one destination.
import { hmacHex } from "./hmac.js";

const RETRY_DELAYS_SECONDS = [60, 5 * 60, 30 * 60, 2 * 60 * 60];
const MAX_ATTEMPTS = RETRY_DELAYS_SECONDS.length + 1;
const TIMEOUT_MS = 10_000;
const LEASE_SECONDS = 30;
const GONE = 410;
// Cloudflare lets one invocation wait on 6 connections and holds back the rest. Staying below
// that keeps a healthy destination's timeout from running out while it waits behind hanging ones.
const MAX_CONCURRENT_MESSAGES = 5;
// Matches a delivery only while a job is its next try. Bind it with dueValues(job).
const IS_DUE = "id = ? AND status = 'pending' AND round = ? AND attempts = ?";

/** @type {QueueHandler} */
export async function consume({ batch, env }) {
  const waiting = [...batch.messages];
  await Promise.all(Array.from({ length: MAX_CONCURRENT_MESSAGES }, () => workThrough(env, waiting)));
}

/** One slot of the pool. A message's lease and timeout start only once a slot takes it. */
async function workThrough(env, waiting) {
  while (waiting.length > 0) await handleMessage(env, waiting.shift());
}

async function handleMessage(env, message) {
  const job = message.body;
  try {
    const delivery = await claim(env, job);
    if (delivery) {
      await runTry(env, job, delivery);
    } else if (await isStillDue(env, job)) {
      // Another consumer holds the lease. Look again later, in case it crashed.
      message.retry({ delaySeconds: LEASE_SECONDS });
      return;
    }
    message.ack();
  } catch (error) {
    // Only the error's name: its message could quote an event body.
    console.error(`Delivery ${job?.deliveryId} hit an internal error (${errorName(error)})`);
    message.retry({ delaySeconds: LEASE_SECONDS });
  }
}

function dueValues({ deliveryId, round, attempt }) {
  return [deliveryId, round, attempt - 1];
}

/** Takes the lease and returns the delivery, or null if the job is stale or already taken. */
function claim(env, job) {
  const now = Date.now();
  return env.DB.prepare(
    `UPDATE deliveries SET lease_until = ? WHERE ${IS_DUE} AND lease_until <= ? RETURNING event_ref, url`,
  )
    .bind(now + LEASE_SECONDS * 1000, ...dueValues(job), now)
    .first();
}

async function isStillDue(env, job) {
  const row = await env.DB.prepare(`SELECT id FROM deliveries WHERE ${IS_DUE}`)
    .bind(...dueValues(job))
    .first();
  return row !== null;
}

async function runTry(env, job, delivery) {
  const event = await loadEvent(env, delivery.event_ref);
  if (!event) return; // The nightly clean-up has just deleted it.

  const headers = await relayHeaders(env, event, job.attempt);
  const at = Date.now();
  const outcome = await post(delivery.url, headers, event.body);
  const status = statusAfter(outcome.statusCode, job.attempt);

  // Queued before recording, so that a crash in between cannot strand the delivery.
  if (status === "pending") await queueNextTry(env, job);
  const recorded = await recordTry(env, job, { ...outcome, at }, status);
  if (recorded && status === "dead") await alertDead(env, event, delivery.url);
}

async function loadEvent(env, id) {
  const row = await env.DB.prepare("SELECT source, event_id, content_type, body FROM events WHERE id = ?")
    .bind(id)
    .first();
  return row ? { ...row, body: new Uint8Array(row.body) } : null;
}

async function relayHeaders(env, event, attempt) {
  const headers = new Headers({
    "X-Event-Id": event.event_id,
    "X-Relay-Attempt": String(attempt),
    "X-Relay-Signature": `sha256=${await hmacHex(env.RELAY_SECRET, event.body)}`,
  });
  if (event.content_type !== null) headers.set("Content-Type", event.content_type);
  return headers;
}

/** POSTs without following redirects and reports how it went. Never throws. */
async function post(url, headers, body) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
    // Frees the connection. Only the status matters, so a broken reply body is no failure.
    await response.body?.cancel().catch(() => undefined);
    return { statusCode: response.status, error: null };
  } catch (error) {
    const timedOut = signal.aborted || errorName(error) === "TimeoutError";
    return { statusCode: null, error: timedOut ? "timeout" : "connection error" };
  }
}

function statusAfter(statusCode, attempt) {
  if (isSuccess(statusCode)) return "delivered";
  return statusCode === GONE || attempt >= MAX_ATTEMPTS ? "dead" : "pending";
}

function isSuccess(statusCode) {
  return statusCode !== null && statusCode >= 200 && statusCode < 300;
}

async function queueNextTry(env, { deliveryId, round, attempt }) {
  await env.DELIVERIES.send(
    { deliveryId, round, attempt: attempt + 1 },
    { delaySeconds: RETRY_DELAYS_SECONDS[attempt - 1] },
  );
}

/** Saves the try and the new status together. False if the delivery has moved on meanwhile. */
async function recordTry(env, job, { at, statusCode, error }, status) {
  const [, update] = await env.DB.batch([
    env.DB.prepare(
      `INSERT INTO tries (delivery_id, attempt, at, status_code, error)
       SELECT id, ?, ?, ?, ? FROM deliveries WHERE ${IS_DUE}`,
    ).bind(job.attempt, at, statusCode, error, ...dueValues(job)),
    env.DB.prepare(`UPDATE deliveries SET attempts = ?, status = ?, lease_until = 0 WHERE ${IS_DUE}`)
      .bind(job.attempt, status, ...dueValues(job)),
  ]);
  return update.meta.changes > 0;
}

/** Tells the owner's chat, once. A failed alert is logged and not retried. */
async function alertDead(env, event, url) {
  if (!env.ALERT_URL) return;
  const text = `Delivery dead: source ${event.source}, event ${event.event_id}, destination ${new URL(url).host}`;
  const headers = { "Content-Type": "application/json" };
  const { statusCode, error } = await post(env.ALERT_URL, headers, JSON.stringify({ text }));
  if (!isSuccess(statusCode)) console.warn(`The dead-delivery alert failed: ${error ?? statusCode}`);
}

function errorName(error) {
  return error?.name ?? "unknown";
}
