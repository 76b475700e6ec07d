import { type Blueprint, type Field, isConfidential } from "../../domain/blueprint.ts";
import { stringsIn } from "../../rules/probes/steps.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { readFolder } from "../../store/files/trees.ts";
import { describeRequest, fieldsOf } from "./alter.ts";
import type { Breach, Probe, ProbeContext, ProbeKind } from "./probe.ts";
import type { Sent, Transcript } from "./transcript.ts";

type Sensitive = { name: string; level: NonNullable<Field["sensitive"]>; value: string; route?: string };

/** A shorter value turns up by chance. */
const SHORTEST_TELLING = 6;

function sentValues({ request }: Sent, blueprint: Blueprint): { sensitive: Sensitive[]; plain: string[] } {
  const declared = blueprint.routes.find(({ id }) => id === request.route)?.body;
  const levelOf = (name: string) => declared?.fields.find((field) => field.name === name)?.sensitive;
  const fields = fieldsOf(request).map(([name, value]) => ({ name, level: levelOf(name), values: stringsIn(value) }));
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

/** Values that could only get into an answer, a log or storage by leaking. */
function sensitiveValues(transcript: Transcript, blueprint: Blueprint, source: string): Sensitive[] {
  const sent = transcript.sent.map((entry) => sentValues(entry, blueprint));
  const plain = sent.flatMap((values) => values.plain).join("\n");
  const secrets = blueprint.secrets
    .filter(isConfidential)
    .map(
      ({ name }): Sensitive => ({ name: `the secret ${name}`, level: "secret", value: transcript.secrets[name] ?? "" }),
    );
  const all = [...secrets, ...sent.flatMap(({ sensitive }) => sensitive)];
  return [...new Map(all.map((item) => [`${item.level} ${item.value}`, item])).values()].filter(
    ({ value }) => value.length >= SHORTEST_TELLING && !plain.includes(value) && !source.includes(value),
  );
}

function excerpt(text: string, value: string): string | undefined {
  const place = [value, JSON.stringify(value).slice(1, -1)]
    .map((form) => text.indexOf(form))
    .find((index) => index >= 0);
  return place === undefined ? undefined : clip(text.slice(Math.max(0, place - 100), place + 200), 300);
}

type Leak = Breach & { route?: string };

function leaksOf({ name, level, value, route }: Sensitive, transcript: Transcript, blueprint: Blueprint): Leak[] {
  const inLogs = transcript.logs.flatMap((line) => excerpt(line, value) ?? []);
  const inStorage = transcript.records.flatMap(({ store, text }) =>
    level === "password" && excerpt(text, value) ? [`${store} holds ${excerpt(text, value)}`] : [],
  );
  // A secret that is itself a scheme's cookie has to be set as one.
  const setsSecret = blueprint.schemes.some(
    (scheme) => scheme.credential === "cookie" && scheme.secret && transcript.secrets[scheme.secret] === value,
  );
  const inAnswers = transcript.sent.flatMap(({ request, response }): Leak[] => {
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
function leakProbes({ blueprint, dir, transcripts }: ProbeContext): Probe[] {
  const guardsFields = blueprint.routes.some(({ body }) => body?.fields.some(({ sensitive }) => sensitive));
  if (transcripts.length === 0 || (!blueprint.secrets.some(isConfidential) && !guardsFields)) return [];
  const source = Object.entries(readFolder(dir))
    .filter(([path]) => /^(src|public|migrations)\//.test(path))
    .map(([, bytes]) => Buffer.from(bytes).toString())
    .join("\n");
  const probe = { subject: "app" };
  let watched = 0;
  for (const transcript of transcripts) {
    const values = sensitiveValues(transcript, blueprint, source);
    watched += values.length;
    const breaches = values.flatMap((value) => leaksOf(value, transcript, blueprint));
    const run = { scenario: transcript.scenario, breaches, held: "" };
    if (breaches.length > 0) return [{ ...probe, route: breaches[0]?.route, run }];
  }
  if (watched === 0)
    return [{ ...probe, run: { notRun: "no scenario sends a sensitive value that is long enough to trace" } }];
  return [
    { ...probe, run: { breaches: [], held: "No secret or sensitive value showed in an answer, a log or storage." } },
  ];
}

export const leak: ProbeKind = {
  name: "leak",
  rule: "Secrets and sensitive fields stay out of answers and logs, and passwords are not stored as typed.",
  remedy: "Name the fields that you send or log, never whole rows, bodies or headers. Store only a password's hash.",
  derive: leakProbes,
};
