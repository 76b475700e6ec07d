// Host guard: the bearer token must be this poll's host key.
import { HttpError, bearerToken } from "./factory/http.js";
import { NO_SUCH_POLL, hashKey, pollFor } from "./codes.js";

/** @type {Guard} */
export async function requireHost({ request, env, params }) {
  const poll = pollFor(env, params.code);
  const verdict = poll ? await poll.checkHost(await hashKey(bearerToken(request) ?? "")) : "missing";
  if (verdict === "missing") throw new HttpError(404, NO_SUCH_POLL);
  if (verdict !== "ok") throw new HttpError(403, "This host link is not valid");
  return { code: params.code.toUpperCase() };
}
