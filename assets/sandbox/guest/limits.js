import { Invocation } from "./invocation.js";
import { noteDerivation } from "./ledger.js";
import { limitError } from "./logs.js";

const MAX_PBKDF2_ITERATIONS = 100_000;
const MAX_QUERIES = 1000;
const MAX_SUBREQUESTS = 10_000;

export function countQuery() {
  const invocation = Invocation.current;
  if (invocation && ++invocation.queries > MAX_QUERIES) {
    throw limitError(
      `Too many D1 queries in one invocation: production allows ${MAX_QUERIES}. Do the work in fewer statements.`,
    );
  }
}

export function countSubrequest() {
  const invocation = Invocation.current;
  if (invocation && ++invocation.subrequests > MAX_SUBREQUESTS) {
    throw limitError(`Too many subrequests in one invocation: production allows ${MAX_SUBREQUESTS}.`);
  }
}

export function limitKeyDerivation() {
  const prototype = Object.getPrototypeOf(crypto.subtle);
  for (const method of ["deriveBits", "deriveKey"]) {
    const derive = prototype[method];
    prototype[method] = async function (algorithm, ...rest) {
      if (algorithm?.iterations > MAX_PBKDF2_ITERATIONS) {
        throw limitError(
          `PBKDF2 with ${algorithm.iterations} iterations: production allows at most ${MAX_PBKDF2_ITERATIONS}.`,
        );
      }
      noteDerivation(Object(algorithm));
      return derive.call(this, algorithm, ...rest);
    };
  }
}
