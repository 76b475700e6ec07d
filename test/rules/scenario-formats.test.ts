import * as fc from "fast-check";
import { createLocalJWKSet, type JSONWebKeySet, jwtVerify, SignJWT, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import type { Json } from "../../src/domain/json.ts";
import { captureFrom } from "../../src/proof/scenario/expectations.ts";
import { findMismatch } from "../../src/rules/scenario/matchers.ts";
import { fillValue, type Scope } from "../../src/rules/scenario/templates.ts";

const scope: Scope = { variables: new Map(), secrets: { KEY: "Jefe" }, seed: "seed", origin: "", now: Date.now() };
const key = Buffer.from("Jefe");
const token = await new SignJWT({ sub: "ann" }).setProtectedHeader({ alg: "HS512" }).sign(key);
const issue = (alg: string) =>
  String(fillValue({ $jwt: { sub: "ann", exp: "{{now+1h:unix}}" }, key: "{{secret.KEY}}", alg }, scope));

test.each<[Json, string, string]>([
  [
    {
      $csv: [
        ["a", "b"],
        ['1,"x"', "\n"],
      ],
    },
    '\ufeffa,b\r\n"1,""x""","\n"\r\n',
    'a,b\r\n1,"x",\r\n',
  ],
  [{ $csv: { $len: 2 } }, "a,b\n1,2", "a,b\n1,2,3"],
  [{ $json: { a: 1 } }, '{"a":1,"b":2}', '{"a":1'],
  [{ $token: { header: { alg: "HS512" }, claims: { sub: "ann" } } }, `Bearer ${token}`, "a.b.c"],
  [{ $signedBy: "{{secret.KEY}}" }, token, `${token}x`],
  [{ $signedBy: "{{secret.KEY}}" }, token, new UnsecuredJWT({ sub: "ann" }).encode()],
])("%j tells a fitting text from another", (matcher, fitting, other) => {
  expect(findMismatch(matcher, fitting, scope, "text")).toBeUndefined();
  expect(findMismatch(matcher, other, scope, "text")).toBeDefined();
});

test("any cells come back from CSV that quotes them", async () => {
  const quote = (cell: string) => `"${cell.replaceAll('"', '""')}"`;
  const comesBack = (rows: string[][]) => {
    const text = rows.map((row) => row.map(quote).join(",")).join("\r\n");
    expect(captureFrom({ text }, { from: "text", parse: "csv" }, scope)).toEqual(rows);
  };
  await fc.assert(fc.property(fc.array(fc.tuple(fc.string(), fc.string()), { minLength: 1 }), comesBack), { seed: 1 });
});

test.each(["HS256", "HS384", "HS512", "RS256", "ES256"])("a token signed with %s passes jose", async (alg) => {
  const keys = () => createLocalJWKSet(fillValue({ $jwks: "Jefe", alg }, scope) as unknown as JSONWebKeySet);
  const { payload } = await (alg.startsWith("HS") ? jwtVerify(issue(alg), key) : jwtVerify(issue(alg), keys()));
  expect(payload).toEqual({ sub: "ann", exp: Math.floor(scope.now / 1000) + 3600 });
});

test("an unsigned token is one, and a claim can be saved from a link", () => {
  expect(UnsecuredJWT.decode(issue("none")).payload.sub).toBe("ann");
  const capture = { from: "text", re: "t=(\\S+)", parse: "jwt.claims.sub" };
  expect(captureFrom({ text: `Go to /in?t=${token} now` }, capture, scope)).toBe("ann");
});
