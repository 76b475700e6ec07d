import { type Blueprint, type Field, isConfidential } from "../../domain/blueprint.ts";
import { isObject, parseJson } from "../../domain/json.ts";
import { stringsIn } from "../../rules/probes/steps.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { readFolder } from "../../store/files/trees.ts";
import { describeRequest } from "./alter.ts";
import { admitsStrangers, bareCookieName, credentialIn } from "./credentials.ts";
import type { Breach, Probe, ProbeContext, ProbeKind } from "./probe.ts";
import { bodySlots } from "./slots.ts";
import { isRead, type Sent, type Transcript } from "./transcript.ts";

type Sensitive = { name: string; level: NonNullable<Field["sensitive"]>; value: string; route?: string };

/** A shorter value turns up by chance. */
const SHORTEST_TELLING = 6;

function sentValues({ request }: Sent, blueprint: Blueprint): { sensitive: Sensitive[]; plain: string[] } {
  const route = blueprint.routes.find(({ id }) => id === request.route);
  const declared = route?.body;
  const fields = bodySlots(request, route).map(({ name, field, value }) => ({
    name,
    level: field.sensitive,
    values: stringsIn(value),
  }));
  if (declared?.kind === "raw") {
    const { body } = request;
    const whole = body.kind === "raw" ? Buffer.from(body.bytes.subarray(0, 60)).toString() : "";
    const level = declared.fields.some(({ sensitive }) => sensitive) ? "private" : undefined;
    const values = [whole, ...quotedIn(whole), ...fields.splice(0).flatMap((field) => field.values)];
    fields.push({ name: "body", level, values });
  }
  return {
    sensitive: fields.flatMap(({ name, level, values }) =>
      level
        ? values.map((value) => ({ name: `the ${name} sent to ${request.route}`, level, value, route: request.route }))
        : [],
    ),
    plain: [
      request.path,
      ...(declared?.kind === "raw" ? Object.values(request.headers) : []),
      ...fields.flatMap(({ level, values }) => (level ? [] : values)),
    ],
  };
}

/** The string values in a piece of JSON, which still show when a log prints it in another layout. */
const quotedIn = (json: string): string[] => [...json.matchAll(/:\s*"([^"\\]+)"/g)].map(([, value = ""]) => value);

const KEPT_FOR_PASSWORD = /(^|_)(pass_?word|pw|pass)(_?(hash|digest|salt))?$|^salt$/i;

/** What the app stores in a password's place, and the credentials that it has given out. */
function madeByApp({ records, sent }: Transcript, { routes, schemes }: Blueprint): Sensitive[] {
  const hashes = records.flatMap(({ store, text }) => {
    const row = parseJson(text);
    return Object.entries(isObject(row) ? row : {})
      .filter(([column]) => KEPT_FOR_PASSWORD.test(column))
      .map(([column, value]): Sensitive => ({ name: `${column} of ${store}`, level: "secret", value: String(value) }));
  });
  const credentials = sent.flatMap(({ request, response }): Sensitive[] => {
    const route = routes.find(({ id }) => id === request.route);
    const scheme = schemes.find(({ name }) => name === route?.scheme);
    const value = route && scheme && response.status < 300 && credentialIn(request, route, scheme)?.value;
    return value && scheme.credential !== "signature"
      ? [{ name: `a credential of ${scheme.name}`, level: "private", value }]
      : [];
  });
  return [...hashes, ...credentials];
}

/** A session's cookie that the page's scripts can read is one injected script away from being stolen. */
function readableCookies({ sent }: Transcript, context: ProbeContext): Leak[] {
  const carriers = context.blueprint.schemes
    .filter((scheme) => scheme.credential === "cookie" && !admitsStrangers(context, scheme))
    .map(({ carrier = "" }) => `${bareCookieName(carrier)}=`);
  return sent.flatMap(({ request, response }) =>
    response.setCookies
      .filter(
        (line) =>
          carriers.some((start) => bareCookieName(line).startsWith(start)) && !/^[^=]*=(;|$)|;\s*httponly/i.test(line),
      )
      .map((actual) => ({
        change: "a credential is in a cookie that scripts can read",
        request: describeRequest(request),
        expected: "HttpOnly",
        actual,
        route: request.route,
      })),
  );
}

/** Values that could only get into an answer, a log or storage by leaking. */
function sensitiveValues(transcript: Transcript, blueprint: Blueprint, source: string): Sensitive[] {
  const sent = transcript.sent.map((entry) => sentValues(entry, blueprint));
  const plain = sent.flatMap((values) => values.plain).join("\n");
  const secrets = blueprint.secrets
    .filter(isConfidential)
    .map(
      ({ name }): Sensitive => ({ name: `the secret ${name}`, level: "secret", value: transcript.secrets[name] ?? "" }),
    );
  const all = [...secrets, ...madeByApp(transcript, blueprint), ...sent.flatMap(({ sensitive }) => sensitive)];
  // A private field may be stored and sent back, so a password that is part of one says nothing by showing.
  const mayShow = sent.flatMap(({ sensitive }) => sensitive).filter(({ level }) => level === "private");
  const isExplained = ({ level, value }: Sensitive): boolean =>
    [plain, source].some((text) => text.includes(value)) ||
    (level !== "private" && mayShow.some((other) => other.value.includes(value)));
  return [...new Map(all.map((item) => [`${item.level} ${item.value}`, item])).values()].filter(
    (item) => item.value.length >= SHORTEST_TELLING && !isExplained(item),
  );
}

function excerpt(text: string, value: string): string | undefined {
  const place = [value, JSON.stringify(value).slice(1, -1)]
    .map((form) => text.indexOf(form))
    .find((index) => index >= 0);
  return place === undefined ? undefined : clip(text.slice(Math.max(0, place - 100), place + 200), 300);
}

/** The write whose answer gave a value out before anyone had sent it, as that of an invitation gives its token. */
function issuerOf({ value, route }: Sensitive, { sent, secrets }: Transcript, blueprint: Blueprint): Sent | undefined {
  if (route === undefined || Object.values(secrets).includes(value)) return undefined;
  const isSentBy = (entry: Sent): boolean =>
    sentValues(entry, blueprint).sensitive.some((item) => item.value === value);
  const first = sent.find((entry) => isSentBy(entry) || entry.response.text.includes(value));
  return first && !isSentBy(first) && !isRead(first.request) ? first : undefined;
}

type Leak = Breach & { route?: string };

function leaksOf(sensitive: Sensitive, transcript: Transcript, blueprint: Blueprint): Leak[] {
  const { name, level, value, route } = sensitive;
  const inLogs = transcript.logs.flatMap((line) => excerpt(line, value) ?? []);
  const inStorage = transcript.records.flatMap(({ store, text }) =>
    level === "password" && excerpt(text, value) ? [`${store} holds ${excerpt(text, value)}`] : [],
  );
  // A secret that is itself a scheme's cookie has to be set as one.
  const setsSecret = blueprint.schemes.some(
    (scheme) => scheme.credential === "cookie" && scheme.secret && transcript.secrets[scheme.secret] === value,
  );
  const issuer = level === "private" ? undefined : issuerOf(sensitive, transcript, blueprint);
  const inAnswers = transcript.sent
    .filter((entry) => entry !== issuer)
    .flatMap(({ request, response }): Leak[] => {
      const { "set-cookie": _cookies, ...headers } = response.headers;
      const shown = [response.text, ...Object.values(headers), ...(setsSecret ? [] : response.setCookies)];
      const [actual] = level === "private" ? [] : shown.flatMap((text) => excerpt(text, value) ?? []);
      const change = `${name} is in an answer`;
      const expected = "an answer without it";
      return actual ? [{ change, request: describeRequest(request), expected, actual, route: request.route }] : [];
    });
  return [
    ...inAnswers.slice(0, 1),
    ...inLogs.slice(0, 1).map((actual) => ({ change: `${name} is in the log`, expected: "a log without it", actual })),
    ...inStorage
      .slice(0, 1)
      .map((actual) => ({ change: `${name} is stored as typed`, expected: "only a salted hash", actual, route })),
  ];
}

/** Alters nothing: it reads what the scenarios have already brought to light. */
function leakProbes(context: ProbeContext): Probe[] {
  const { blueprint, dir, transcripts } = context;
  const guardsFields = blueprint.routes.some(({ body }) => body?.fields.some(({ sensitive }) => sensitive));
  const source = Object.entries(readFolder(dir))
    .filter(([path]) => /^(src|public|migrations)\//.test(path))
    .map(([, bytes]) => Buffer.from(bytes).toString())
    .join("\n");
  const probe = { subject: "app" };
  let watched = 0;
  for (const transcript of transcripts) {
    const values = sensitiveValues(transcript, blueprint, source);
    watched += values.length;
    const breaches = [
      ...values.flatMap((value) => leaksOf(value, transcript, blueprint)),
      ...readableCookies(transcript, context),
    ];
    const run = { scenario: transcript.scenario, breaches, held: "" };
    if (breaches.length > 0) return [{ ...probe, route: breaches[0]?.route, run }];
  }
  if (watched === 0 && !guardsFields && !blueprint.secrets.some(isConfidential)) return [];
  if (watched === 0)
    return [{ ...probe, run: { notRun: "no scenario sends a sensitive value that is long enough to trace" } }];
  return [
    { ...probe, run: { breaches: [], held: "No secret or sensitive value showed in an answer, a log or storage." } },
  ];
}

export const leak: ProbeKind = {
  name: "leak",
  rule: "Secrets, credentials, password hashes and sensitive fields stay out of answers, logs and scripts' reach, and passwords are not stored as typed.",
  remedy:
    "Name the fields that you send or log, never whole rows, bodies or headers. Store only a password's hash, and keep a session's cookie HttpOnly.",
  derive: leakProbes,
};
