import { checkFields, fieldError } from "./factory/fields.js";
import { chain, cors, securityHeaders } from "./factory/headers.js";
import { HttpError, json } from "./factory/http.js";
import { createLink, findLink, useLink } from "./factory/one-time-links.js";
import { hashPassword, verifyPassword } from "./factory/passwords.js";
import { createSessions } from "./factory/sessions.js";

const sessions = createSessions({ cookie: "session", days: 1 });

export const middleware = chain(securityHeaders(), cors({ origins: ["https://friend.example"], path: "/api/" }));

export async function requirePerson({ request, env }) {
  const id = await sessions.userId(env.DB, request);
  return id ? { id } : false;
}

const findPerson = (env, email) => env.DB.prepare("SELECT * FROM people WHERE email = ?").bind(email).first();

export async function join({ request, env, body }) {
  const { email, password } = checkFields("join", body);
  const id = crypto.randomUUID();
  const session = await sessions.start(env.DB, request, id);
  const insert = env.DB.prepare("INSERT INTO people VALUES (?, ?, ?)").bind(id, email, await hashPassword(password));
  try {
    await env.DB.batch([insert, ...session.writes]);
  } catch (error) {
    throw /UNIQUE/.test(String(error)) ? fieldError("email", "That address is taken.", 409) : error;
  }
  return json({ id }, 201, session.headers);
}

export async function signIn({ request, env, body }) {
  const { email, password } = checkFields("sign-in", body);
  const person = await findPerson(env, email);
  if (!(await verifyPassword(password, person?.password_hash))) throw new HttpError(401, "Wrong email or password.");
  const session = await sessions.start(env.DB, request, person.id);
  await env.DB.batch(session.writes);
  return json({ id: person.id }, 200, session.headers);
}

export async function signOut({ request, env }) {
  return new Response(null, { status: 204, headers: await sessions.end(env.DB, request) });
}

export async function askReset({ env, body }) {
  const { email } = checkFields("ask-reset", body);
  const person = await findPerson(env, email);
  async function send(token) {
    const letter = JSON.stringify({ to: email, token });
    const response = await fetch("https://mail.example/send", { method: "POST", body: letter });
    if (!response.ok) throw new Error("The mail was not sent.");
  }
  if (person) await createLink(env.DB, { purpose: "reset", subject: person.id, minutes: 30, send });
  return json({ asked: true }, 202);
}

export async function reset({ env, body }) {
  const { token, password } = checkFields("reset", body);
  const spent = new HttpError(410, "This link no longer works.");
  const id = await findLink(env.DB, "reset", token);
  if (!id) throw spent;
  const update = env.DB.prepare("UPDATE people SET password_hash = ? WHERE id = ?").bind(
    await hashPassword(password),
    id,
  );
  if (!(await useLink(env.DB, "reset", token, [update, sessions.endAll(env.DB, id)]))) throw spent;
  return json({ changed: true });
}
