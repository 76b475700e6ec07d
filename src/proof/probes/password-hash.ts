import type { Route } from "../../domain/blueprint.ts";
import { hashWeakness, PBKDF2_ITERATIONS, SLOW_HASH_MARK } from "../../rules/probes/tokens.ts";
import { describeRequest } from "./alter.ts";
import { didWrite } from "./observe.ts";
import type { Breach, Outcome, ProbeContext, ProbeKind } from "./probe.ts";
import { bodySlots } from "./slots.ts";
import { isAccepted, type Sent } from "./transcript.ts";

/** `account` is all that the request says besides its passwords. */
type Use = { sent: Sent; passwords: number; account: string };

/** A password that is one of the app's own secrets is compared, and never stored. */
function usesOf({ transcripts }: ProbeContext, route: Route): Use[] {
  return transcripts.flatMap(({ sent: all, secrets, records }) => {
    if (records.some(({ text }) => SLOW_HASH_MARK.test(text))) return [];
    return all.flatMap((sent): Use[] => {
      if (sent.request.route !== route.id || !isAccepted(sent.response) || !didWrite(sent)) return [];
      const slots = bodySlots(sent.request, route).filter(({ value }) => typeof value === "string" && value !== "");
      const typed = slots.filter(({ field }) => field.sensitive === "password").map(({ value }) => String(value));
      const passwords = new Set(typed.filter((value) => !Object.values(secrets).includes(value))).size;
      const others = slots
        .filter(({ field }) => field.sensitive !== "password")
        .map(({ value }) => String(value).trim());
      return passwords > 0 ? [{ sent, passwords, account: others.join().toLowerCase() }] : [];
    });
  });
}

const saltsOf = ({ sent }: Use): string => (sent.activity?.derivations ?? []).map(({ salt }) => salt).join();

function judge(uses: readonly Use[]): Outcome {
  const hashing = uses.filter((use) => saltsOf(use) !== "");
  // Some requests rightly hash nothing, such as a sign-up that does not say that the address is taken.
  const weak = (hashing.length > 0 ? hashing : uses).flatMap(({ sent, passwords }) => {
    const actual = hashWeakness(sent.activity?.derivations ?? [], passwords);
    return actual ? [{ sent, actual }] : [];
  });
  const shared = hashing.find((use) =>
    hashing.some(
      (other) =>
        other.sent.scenario !== use.sent.scenario && other.account !== use.account && saltsOf(other) === saltsOf(use),
    ),
  );
  const [fault] = [...weak, ...(shared ? [{ sent: shared.sent, actual: "the same salt for two accounts" }] : [])];
  if (!fault) return { breaches: [], held: "Each password went through PBKDF2, with a salt of its own." };
  const breach: Breach = {
    change: "a request with a password",
    request: describeRequest(fault.sent.request),
    expected: `PBKDF2 with ${PBKDF2_ITERATIONS} iterations and a random salt`,
    actual: fault.actual,
  };
  return { scenario: fault.sent.scenario, breaches: [breach], held: "" };
}

export const passwordHash: ProbeKind = {
  name: "password_hash",
  rule: "A password goes through a slow, salted hash.",
  remedy: `Use crypto.subtle.deriveBits with PBKDF2, ${PBKDF2_ITERATIONS} iterations and 16 random bytes of salt for each password.`,
  derive: (context) =>
    context.routes.flatMap((route) => {
      const uses = usesOf(context, route);
      return uses.length > 0 ? [{ subject: route.id, route: route.id, run: judge(uses) }] : [];
    }),
};
