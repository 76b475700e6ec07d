const RETENTION_MS = 14 * 24 * 60 * 60 * 1000;

/** @type {CronHandler} */
export async function cleanup({ env }) {
  // Their deliveries and tries go with them, through ON DELETE CASCADE.
  await env.DB.prepare("DELETE FROM events WHERE received_at < ?")
    .bind(Date.now() - RETENTION_MS)
    .run();
}
