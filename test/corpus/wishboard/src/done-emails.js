import { sendMail } from "./postmark.js";

const MESSAGES_PER_SEND = 100;
const CLAIM_SECONDS = 60;
const FIRST_RETRY_SECONDS = 30;
const LONGEST_RETRY_SECONDS = 3600;

// A Worker gets six connections; a seventh call would spend its time-out waiting.
const PARALLEL_SENDS = 6;

/** Queues every email of this wish that is still owed. Queueing one twice is harmless. */
export async function enqueueDoneEmails(env, wishId, origin) {
  const { results } = await env.DB.prepare("SELECT user_id FROM done_emails WHERE wish_id = ? AND state = 'pending'")
    .bind(wishId)
    .all();
  const messages = results.map((row) => ({ body: { wishId, userId: row.user_id, origin } }));
  for (let start = 0; start < messages.length; start += MESSAGES_PER_SEND) {
    await env.DONE_EMAILS.sendBatch(messages.slice(start, start + MESSAGES_PER_SEND));
  }
}

/** @type {QueueHandler} */
export async function sendDoneEmails({ batch, env }) {
  const waiting = [...batch.messages];
  await Promise.all(Array.from({ length: PARALLEL_SENDS }, () => workThrough(env, waiting)));
}

/** Takes messages off the shared list until it is empty. One failure holds up no other. */
async function workThrough(env, waiting) {
  while (waiting.length > 0) {
    const message = waiting.shift();
    try {
      await deliver(env, message);
    } catch (error) {
      console.error("A done email could not be handled and will be retried.", error);
      retryLater(message);
    }
  }
}

async function deliver(env, message) {
  const { wishId, userId, origin } = message.body;
  const claimed = await claim(env, wishId, userId);
  if (!claimed) {
    // Still pending means that another delivery holds the claim, and may yet fail.
    if (await isPending(env, wishId, userId)) message.retry({ delaySeconds: CLAIM_SECONDS });
    else message.ack();
    return;
  }

  const outcome = await sendMail(env, doneMail(claimed, `${origin}/wishes/${wishId}`));
  if (outcome === "rejected") console.warn(`Postmark rejected the done email of wish ${wishId} for user ${userId}.`);
  await releaseClaim(env, wishId, userId, outcome === "retry" ? "pending" : outcome);
  if (outcome === "retry") retryLater(message);
  else message.ack();
}

/** Returns {email, title} to the one delivery that may send now, and null to any other. */
async function claim(env, wishId, userId) {
  const now = Date.now();
  return env.DB.prepare(
    `UPDATE done_emails SET claimed_until = ?3
     WHERE wish_id = ?1 AND user_id = ?2 AND state = 'pending' AND claimed_until <= ?4
     RETURNING (SELECT email FROM users WHERE id = ?2) AS email,
               (SELECT title FROM wishes WHERE id = ?1) AS title`,
  )
    .bind(wishId, userId, now + CLAIM_SECONDS * 1000, now)
    .first();
}

async function releaseClaim(env, wishId, userId, state) {
  await env.DB.prepare(
    "UPDATE done_emails SET state = ?, claimed_until = 0 WHERE wish_id = ? AND user_id = ? AND state = 'pending'",
  )
    .bind(state, wishId, userId)
    .run();
}

async function isPending(env, wishId, userId) {
  const row = await env.DB.prepare("SELECT state FROM done_emails WHERE wish_id = ? AND user_id = ?")
    .bind(wishId, userId)
    .first();
  return row?.state === "pending";
}

function retryLater(message) {
  const delaySeconds = Math.min(FIRST_RETRY_SECONDS * 2 ** (message.attempts - 1), LONGEST_RETRY_SECONDS);
  message.retry({ delaySeconds });
}

function doneMail({ email, title }, link) {
  const paragraphs = ["Good news! A wish that you voted for is done:", title, link, "Thank you for your vote."];
  return {
    to: email,
    subject: `Your wish is done: ${title.replace(/\s+/g, " ")}`,
    text: paragraphs.join("\n\n"),
  };
}
