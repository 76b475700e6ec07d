import { forgetOldFiles, purgeAll, unpurgedDeadIds } from "./files.js";

// The most keys that R2 deletes in one call.
const CHUNK_SIZE = 1000;

/** @type {CronHandler} */
export async function cleanup({ env }) {
  const now = Date.now();
  await purgeDeadFiles(env, now);
  await forgetOldFiles(env, now);
}

async function purgeDeadFiles(env, now) {
  let ids;
  do {
    ids = await unpurgedDeadIds(env, now, CHUNK_SIZE);
    if (ids.length > 0) await purgeAll(env, ids);
  } while (ids.length === CHUNK_SIZE);
}
