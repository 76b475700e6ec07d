const POSTMARK_URL = "https://api.postmarkapp.com/email";
const TIMEOUT_MS = 15_000;

// These 4xx answers are about our token or Postmark's load, not about the message.
const RETRYABLE_CLIENT_ERRORS = [401, 403, 408, 429];

/** @typedef {"sent" | "retry" | "rejected"} Outcome */

/**
 * Sends one plain-text email. Never throws.
 * @param {Env} env
 * @param {{to: string, subject: string, text: string}} mail
 * @returns {Promise<Outcome>}
 */
export async function sendMail(env, { to, subject, text }) {
  try {
    const response = await fetch(POSTMARK_URL, {
      method: "POST",
      headers: {
        "X-Postmark-Server-Token": env.POSTMARK_TOKEN,
        "Content-Type": "application/json",
        Accept: "application/json",
      },
      body: JSON.stringify({ From: sender(env), To: to, Subject: subject, TextBody: text }),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    // Only the status matters. Dropping the body frees the connection.
    await response.body?.cancel().catch(() => {});
    if (!response.ok) console.warn(`Postmark answered ${response.status}.`);
    return outcomeOf(response.status);
  } catch {
    console.warn("Postmark could not be reached.");
    return "retry";
  }
}

/** @param {Env} env */
function sender(env) {
  return env.MAIL_FROM?.trim() || env.ADMIN_EMAIL.trim();
}

/**
 * @param {number} status
 * @returns {Outcome}
 */
function outcomeOf(status) {
  if (status >= 200 && status < 300) return "sent";
  const isClientError = status >= 400 && status < 500;
  return isClientError && !RETRYABLE_CLIENT_ERRORS.includes(status) ? "rejected" : "retry";
}
