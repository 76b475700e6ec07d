import { base64url, errors, jwtVerify, SignJWT } from "jose";

export { createLocalJWKSet, createRemoteJWKSet, importJWK, importPKCS8, importSPKI, jwtVerify, SignJWT } from "jose";

const keyOf = (secret) => new TextEncoder().encode(secret);

/** An HS256 token that lapses after `seconds`. */
export async function signToken(claims, secret, seconds) {
  if (!secret) throw new Error("signToken needs a secret, and it is unset.");
  if (!(seconds > 0)) throw new Error("signToken needs the number of seconds for which the token holds.");
  const now = Math.floor(Date.now() / 1000);
  return new SignJWT(claims)
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .setIssuedAt(now)
    .setExpirationTime(now + seconds)
    .sign(keyOf(secret));
}

/** The claims, or null for a token that is missing, altered, unsigned or lapsed. An unset secret admits nobody. */
export async function verifyToken(token, secret) {
  if (typeof token !== "string" || !secret) return null;
  try {
    const options = { algorithms: ["HS256"], requiredClaims: ["exp"], currentDate: new Date(Date.now()) };
    const { payload } = await jwtVerify(token, keyOf(secret), options);
    // A signature's last character has spare bits. With one spelling only, a list of revoked tokens holds.
    const signature = token.split(".")[2];
    return base64url.encode(base64url.decode(signature)) === signature ? payload : null;
  } catch (error) {
    if (error instanceof errors.JOSEError) return null;
    throw error;
  }
}
