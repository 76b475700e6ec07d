const NOTICE_URL = "https://notify.example.com/sold-out";
const TIMEOUT_MS = 10_000;
const MINUTE_MS = 60_000;

/** The wait after each failed attempt: five retries, in about 31 minutes. */
export const RETRY_DELAYS_MS = [1, 2, 4, 8, 16].map((minutes) => minutes * MINUTE_MS);

/**
 * Posts the sold-out notice once, and says whether it was delivered. It never throws.
 * @param {{ notificationId: string, eventId: string, name: string, seats: number }} notice
 */
export async function sendNotice({ notificationId, eventId, name, seats }) {
  try {
    const reply = await fetch(NOTICE_URL, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ notificationId, eventId, name, seats }),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    // Only the status counts, so a body that breaks off does not undo a delivery.
    await reply.body?.cancel().catch(() => undefined);
    return reply.ok;
  } catch {
    return false;
  }
}
