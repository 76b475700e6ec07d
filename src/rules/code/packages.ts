import { CATALOGUE } from "../../domain/catalogue.ts";
import { FactoryError } from "../../domain/errors.ts";

export type PackageRequest = { name: string; version: string };

/** A name on the registry, with a version, range or tag. No path, address, repository or alias. */
const REQUEST = /^((?:@[a-z0-9][\w.-]*\/)?[a-z0-9][\w.-]*)(?:@([\w^~<>=*][\w.+^~<>=*| -]*))?$/i;

export function parsePackageRequest(text: string): PackageRequest {
  const [, name, version = "latest"] = REQUEST.exec(text) ?? [];
  if (name && !/\.(tgz|tar|tar\.gz)$/i.test(text)) return { name, version };
  throw new FactoryError("input", {
    code: "bad_package_name",
    message: `${JSON.stringify(text)} does not name an npm package.`,
    hint: "Give NAME or NAME@VERSION, such as nanoid@5. A file of your own goes in src/vendor/ or public/vendor/.",
  });
}

/** `@scope/date.js` becomes `scope-date`. The catalogue keeps its own names. */
export function moduleNameFor(name: string): string {
  const stem = name
    .toLowerCase()
    .replace(/^@|\.js$/g, "")
    .replace("/", "-");
  return Object.hasOwn(CATALOGUE, stem) ? `npm-${stem}` : stem;
}

/** These need native code, or burn far more CPU time in JavaScript than a request has. */
const PASSWORD_HASHERS = /(^|[/-])(bcrypt|argon2)/i;

/** `asked` is the package that the user named, where `name` came in with it. */
export function assertAllowed(name: string, asked = name): void {
  if (!PASSWORD_HASHERS.test(name)) return;
  throw new FactoryError("input", {
    code: "package_banned",
    message: `${asked === name ? name : `${asked} holds ${name}, which`} is banned: it needs native code, or more CPU time than a Worker has for a request.`,
    hint: "Ask for passwords in the vision. The kit hashes them with PBKDF2, which Workers have built in.",
  });
}

export const cannotRun = (
  name: string,
  reason: string,
  hint = "Choose a package that is made for browsers or Workers.",
): FactoryError =>
  new FactoryError("input", { code: "package_cannot_run", message: `${name} cannot run on Workers: ${reason}`, hint });
