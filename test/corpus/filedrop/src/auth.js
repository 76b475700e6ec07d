import { HttpError, bearerToken, matchesSecret } from "./factory/http.js";

/** @type {Guard} */
export async function requireOwner({ request, env }) {
  if (await matchesSecret(bearerToken(request), env.UPLOAD_KEY)) return true;
  throw new HttpError(401, "Wrong password");
}
