import { HttpError, bearerToken, matchesSecret } from "./factory/http.js";

/** @type {Guard} */
export async function requireAdmin({ request, env }) {
  if (await matchesSecret(bearerToken(request), env.ADMIN_TOKEN)) return true;
  throw new HttpError(401, "Missing or wrong token");
}
